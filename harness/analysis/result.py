"""Everything that one run found."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd
from numpy import ndarray

from harness.algorithms.fitting import many_small_fits
from harness.analysis.assignment.assignments import Assignments
from harness.analysis.clustering import Clustering
from harness.analysis.scores import Cluster, Scores
from harness.analysis.selection import Selection
from harness.analysis.sensitivity import Sensitivity
from harness.analysis.stability import Stability
from harness.analysis.verdict.assessment import Verdict
from harness.core.cohort import Cohort
from harness.core.flag import Flag
from harness.core.method import Method
from harness.core.protocol import Protocol
from harness.preparation import Prepared
from harness.search.advisers import Advice, advise


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    cohort: Cohort
    prepared: Prepared
    method: Method
    protocol: Protocol
    seed: int
    clustering: Clustering
    scores: Scores
    stability: Stability | None
    verdict: Verdict
    rows: Assignments
    flags: tuple[Flag, ...]
    seconds: dict[str, float]
    sensitivity: Sensitivity | None = None
    index: pd.Index | None = None

    @property
    def labels(self) -> ndarray:
        """A cluster for every input row, from 0 by falling size; −1 for noise or unassigned."""
        return self.rows.labels

    @property
    def algorithm(self) -> str:
        return self.clustering.algorithm

    @property
    def params(self) -> dict[str, Any]:
        """The parameters used, given or tuned."""
        return self.clustering.params

    @property
    def metrics(self) -> dict[str, float]:
        """The defined scores; ``undefined`` has the reason for each of the others."""
        return self.scores.metrics

    @property
    def undefined(self) -> dict[str, str]:
        return self.scores.undefined

    @property
    def clusters(self) -> tuple[Cluster, ...]:
        return self.scores.clusters

    @property
    def selection(self) -> Selection:
        """Why this algorithm and these parameters, and what came next."""
        return Selection.of(self.clustering, self.labels)

    @cached_property
    def assignments(self) -> pd.DataFrame:
        """``assignments.csv``, on the input's own index if it had one and kept its rows."""
        table = self.rows.table(self.cohort)
        return table if self.index is None else table.set_axis(self.index)

    @property
    def takes_k(self) -> bool:
        """Whether a number of clusters was given or sought, so that ``advice`` bears on it."""
        method = self.method
        return bool(method.candidates) or "n_clusters" in {**self.params, **method.space}

    @cached_property
    def advice(self) -> Advice:
        """Elbow, silhouette and gap for k-means on this data, computed when first asked for."""
        with many_small_fits():
            return advise(self.clustering.sample, self.protocol.gap_references, self.seed)

    def __repr__(self) -> str:
        sizes = [cluster.size for cluster in self.clusters]
        scores = ", ".join(f"{name}={value:.4g}" for name, value in self.metrics.items())
        flags = [flag.code for flag in self.flags]
        return (
            f"Result({self.algorithm} {self.params}, verdict={self.verdict.kind}, "
            f"sizes={sizes}, {scores}, flags={flags})"
        )
