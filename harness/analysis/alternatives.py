"""The other answers that ``auto`` found, described for a reader."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from harness.analysis.profiles.clusters import cluster_marks, profile_table
from harness.analysis.profiles.disclosure import described_groups
from harness.analysis.result import Result
from harness.core.labels import cluster_sizes
from harness.metrics import ari


@dataclass(frozen=True, eq=False)
class OtherAnswer:
    """``algorithm`` with ``params`` takes it, and ``ari`` is its agreement with the run's own."""

    algorithm: str
    params: dict[str, Any]
    separated: bool
    sizes: list[int]
    ari: float
    marks: pd.DataFrame


def other_answers(result: Result) -> tuple[OtherAnswer, ...]:
    features, used = result.cohort.features, result.prepared.used
    return tuple(
        OtherAnswer(
            other.algorithm,
            other.params,
            other.separated,
            cluster_sizes(other.labels).tolist(),
            ari(result.labels[used], other.labels[used]),
            cluster_marks(profile_table(features, used, described_groups(other.labels, used))),
        )
        for other in result.selection.alternatives[1:]
    )
