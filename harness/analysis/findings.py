"""All that is said of a run, in one plain value. Words, tables and pages are made from it alone."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy import ndarray

from harness.analysis.alternatives import OtherAnswer, other_answers
from harness.analysis.bedside import BedsideRule, bedside_rule, deciding_columns
from harness.analysis.choice import Choice
from harness.analysis.flags import followed_gaps
from harness.analysis.outcomes.compare import SURVIVAL, compare_outcomes, labelled
from harness.analysis.outcomes.comparisons import Comparison
from harness.analysis.profiles.clusters import cluster_marks, cluster_names, profile_table
from harness.analysis.profiles.disclosure import (
    Groups,
    described_groups,
    group_name,
    level_counts,
)
from harness.analysis.result import Result
from harness.analysis.scores import Cluster
from harness.analysis.sensitivity import Sensitivity
from harness.analysis.verdict.assessment import Verdict
from harness.core.checks import require_choice
from harness.core.cohort import Cohort, Column
from harness.core.errors import HarnessError
from harness.core.flag import Flag
from harness.core.protocol import Protocol
from harness.core.text import counted
from harness.preparation import Recipe
from harness.preparation.steps import column_steps


@dataclass(frozen=True, eq=False)
class Findings:
    """``outcomes`` is by column, with survival under "survival".

    ``truth`` counts levels × clusters. It is empty without such a column. ``deciding`` are the one
    or two columns that alone reproduce the clusters, if there are such.
    """

    n_rows: int
    n_used: int
    n_imputed: int
    columns: tuple[Column, ...]
    features: dict[str, dict[str, Any]]
    recipe: Recipe
    protocol: Protocol
    seed: int
    verdict: Verdict
    choice: Choice
    alternatives: tuple[OtherAnswer, ...]
    deciding: tuple[str, ...]
    metrics: dict[str, float]
    undefined: dict[str, str]
    silhouette_interval: tuple[float, float] | None
    clusters: tuple[Cluster, ...]
    flags: tuple[Flag, ...]
    followed_gaps: dict[int, list[str]]
    seconds: dict[str, float]
    profiles: pd.DataFrame
    other_profiles: pd.DataFrame
    outcomes: dict[str, Comparison]
    truth: pd.DataFrame
    truth_name: str
    labels: dict[str, str]
    units: dict[str, str]
    sensitivity: Sensitivity | None = None
    bedside_rule: BedsideRule | None = None
    given_names: dict[int, str] = field(default_factory=dict)

    @cached_property
    def marks(self) -> tuple[str, ...]:
        """What sets each cluster apart, such as "high crp, low albumin"."""
        sizes = [cluster.size for cluster in self.clusters]
        if sizes == [self.n_used]:
            return ("all rows",)
        return cluster_names(cluster_marks(self.profiles), sizes, self.labels)

    @property
    def names(self) -> tuple[str, ...]:
        """Each cluster's given name or, without one, its marks."""
        return tuple(self.given_names.get(c, marks) for c, marks in enumerate(self.marks))

    def label(self, column: str) -> str:
        return self.labels.get(column, column)

    def label_with_unit(self, column: str) -> str:
        label, unit = self.label(column), self.units.get(column, "")
        stated = not unit or f"({unit})" in label or f"[{unit}]" in label
        return label if stated else f"{label} ({unit})"

    def renamed(
        self,
        names: Mapping[Any, str] | Sequence[str],
        labels: Mapping[str, str],
        units: Mapping[str, str],
    ) -> "Findings":
        """With these names for clusters, and labels and units for columns, beside earlier ones."""
        pairs = names.items() if isinstance(names, Mapping) else enumerate(names)
        given = {str(number): str(name) for number, name in pairs}
        if unknown := sorted(given.keys() - set(map(str, range(len(self.clusters))))):
            raise HarnessError(
                f"There is no cluster {unknown[0]} to name: the run has "
                f"{counted(len(self.clusters), 'cluster')}, numbered from 0."
            )
        columns = [*self.features, *(column.name for column in self.columns)]
        for column in (*labels, *units):
            require_choice("A column to label", column, list(dict.fromkeys(columns)))
        return replace(
            self,
            given_names=self.given_names | {int(number): name for number, name in given.items()},
            labels=self.labels | {column: str(text) for column, text in labels.items()},
            units=self.units | {column: str(text) for column, text in units.items()},
        )

    @property
    def strata(self) -> bool:
        """Whether the clusters only divide the rows, with no evidence of gaps between them."""
        apart = self.verdict.kind == "clusters" and self.choice.separated
        return not apart and len(self.clusters) > 1

    @property
    def noun(self) -> str:
        return "stratum" if self.strata else "cluster"

    @property
    def nouns(self) -> str:
        return "strata" if self.strata else "clusters"

    @property
    def why_left_out(self) -> str:
        return "a missing value" if self.recipe.settings.impute == "complete" else "no measurement"

    @property
    def fitted_without_imputing(self) -> bool:
        return bool(self.choice.classes) and self.recipe.settings.pca is None

    @property
    def n_noise(self) -> int:
        return self.n_used - sum(cluster.size for cluster in self.clusters)

    @property
    def survival_curves(self) -> pd.DataFrame:
        return self.outcomes[SURVIVAL].curves if SURVIVAL in self.outcomes else pd.DataFrame()

    @property
    def labelled_outcomes(self) -> dict[str, Comparison]:
        return labelled(self.outcomes, self.label_with_unit)


def interpret(result: Result) -> Findings:
    """Name and profile the clusters, and compare them on outcomes, survival and truth.

    Parameters
    ----------
    result : Result
        From ``evaluate``.

    Returns
    -------
    Findings
        The report's numbers, unrounded: ``names`` by cluster, ``profiles``, ``outcomes`` by
        column, ``survival_curves`` and ``truth``. A cluster of under five rows has no profile.
    """
    cohort, used = result.cohort, result.prepared.used
    groups = described_groups(result.labels, used)
    profiles = profile_table(cohort.features, used, groups)
    flagged = any(flag.code == "follows_missingness" for flag in result.flags)
    steps = column_steps(result.prepared.recipe)
    some = np.flatnonzero(used)[result.clustering.sample_rows]
    return Findings(
        n_rows=len(used),
        n_used=len(result.prepared.points),
        n_imputed=int(cohort.features.isna().to_numpy()[used].sum()),
        columns=cohort.columns,
        features={
            name: _feature(column) | {"preparation": list(steps[name])}
            for name, column in cohort.features.items()
        },
        recipe=result.prepared.recipe,
        protocol=result.protocol,
        seed=result.seed,
        verdict=result.verdict,
        choice=Choice.of(result),
        alternatives=other_answers(result, some),
        deciding=deciding_columns(cohort.features.iloc[some], result.labels[some], result.seed),
        metrics=result.metrics,
        undefined=result.undefined,
        silhouette_interval=result.scores.silhouette_interval,
        clusters=result.clusters,
        flags=result.flags,
        followed_gaps=followed_gaps(cohort.features[used], result.labels[used]) if flagged else {},
        seconds=result.seconds,
        profiles=profiles,
        other_profiles=_other_profiles(cohort, used, groups),
        outcomes=compare_outcomes(cohort, result.labels, used, result.seed),
        truth=_cross(cohort.truth, used, groups),
        truth_name="" if cohort.truth is None else str(cohort.truth.name or ""),
        labels=cohort.labels,
        units=cohort.units,
        sensitivity=result.sensitivity,
        bedside_rule=bedside_rule(cohort.features.iloc[some], result.labels[some], result.seed),
    )


def _other_profiles(cohort: Cohort, used: ndarray, groups: Groups) -> pd.DataFrame:
    """Of the covariates and the treatment."""
    parts = [part for part in (cohort.covariates, cohort.treatment) if part is not None]
    return profile_table(pd.concat(parts, axis=1), used, groups) if parts else pd.DataFrame()


def _feature(column: pd.Series) -> dict[str, Any]:
    """The mean of a categorical column is that of its codes, if they are numbers."""
    if categorical := isinstance(column.dtype, pd.CategoricalDtype):
        codes = pd.to_numeric(column.cat.categories, errors="coerce").to_numpy(float)
        known = codes[column.cat.codes[column.notna()]]
    else:
        values = column.to_numpy(float, na_value=np.nan)
        known = values[~np.isnan(values)]
    mean = float(known.mean()) if len(known) else math.nan
    return {
        "kind": "categorical" if categorical else "numeric",
        "missing": len(column) - len(known),
        "mean": mean if math.isfinite(mean) else None,
    }


def _cross(truth: pd.Series | None, used: ndarray, groups: Groups) -> pd.DataFrame:
    if truth is None:
        return pd.DataFrame()
    counts = level_counts(truth, [np.flatnonzero(used), *groups.values()])[0]
    return counts.iloc[1:].set_axis(list(map(group_name, groups))).T
