"""Everything that is said of a result's clusters, in one value."""

import json
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy import ndarray

from harness.analysis.outcomes.comparisons import Comparison, compare, holm
from harness.analysis.outcomes.survival import compare_survival
from harness.analysis.profiles.clusters import cluster_names, profile_table
from harness.analysis.profiles.disclosure import (
    Groups,
    described_groups,
    group_name,
    level_counts,
    published,
)
from harness.core.labels import NOISE, cluster_sizes

if TYPE_CHECKING:
    from harness.analysis import Result

SURVIVAL = "survival"


@dataclass(frozen=True, eq=False)
class Interpretation:
    """``names`` is by cluster number. ``outcomes`` is by column, with survival under "survival".

    ``truth`` counts levels × clusters. It and ``survival_curves`` are empty without such columns.
    """

    names: tuple[str, ...]
    profiles: pd.DataFrame
    outcomes: dict[str, Comparison]
    survival_curves: pd.DataFrame
    truth: pd.DataFrame

    def outcome_records(self) -> dict[str, dict[str, Any]]:
        """As ``result.json`` holds them."""
        return {
            name: vars(found) | {"groups": _records(found.groups)}
            for name, found in self.outcomes.items()
        }


def interpret(result: "Result") -> Interpretation:
    """Name and profile the clusters, and compare them on outcomes, survival and truth.

    Clusters and levels of fewer than five rows get no statistics. Tests leave noise out.
    """
    cohort, used = result.cohort, result.prepared.used
    groups = described_groups(result.labels, used)
    clusters = {cluster: rows for cluster, rows in groups.items() if cluster != NOISE}
    profiles = profile_table(cohort.features, used, groups)
    columns = {} if cohort.outcomes is None else dict(cohort.outcomes.items())
    outcomes = {str(name): compare(c, clusters, result.seed) for name, c in columns.items()}
    curves = pd.DataFrame()
    if cohort.survival:
        if SURVIVAL in outcomes:
            outcomes[f"{SURVIVAL} (column)"] = outcomes.pop(SURVIVAL)
        outcomes[SURVIVAL], curves = compare_survival(cohort.survival, clusters)
    names = cluster_names(profiles, cluster_sizes(result.labels))
    return Interpretation(
        names, profiles, holm(outcomes), curves, _cross(cohort.truth, used, groups)
    )


def _cross(truth: pd.Series | None, used: ndarray, groups: Groups) -> pd.DataFrame:
    if truth is None:
        return pd.DataFrame()
    counts = level_counts(truth, [np.flatnonzero(used), *groups.values()])[0]
    return counts.iloc[1:].set_axis(list(map(group_name, groups))).T


def _records(table: pd.DataFrame) -> list[dict[str, Any]]:
    """By way of JSON, in which an undefined value becomes null."""
    return json.loads(published(table).to_json(orient="records"))
