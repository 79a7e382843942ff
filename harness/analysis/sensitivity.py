"""Does the partition survive other reasonable choices? Only the features reach this module."""

import math
from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy import ndarray

from harness.algorithms.fitting import configured, fit
from harness.algorithms.traits import RADII
from harness.analysis.clustering import Clustering, cluster
from harness.analysis.consensus import Consensus
from harness.analysis.profiles.disclosure import LEAST_ROWS
from harness.analysis.stability import Stability, best_matches
from harness.core.labels import cluster_sizes
from harness.core.method import Method
from harness.core.protocol import QUADRATIC_ROWS, Preparation, Protocol
from harness.core.seeds import derive_seed, generator
from harness.core.shared import Shared
from harness.geometry.points import Points
from harness.metrics import ari
from harness.preparation import prepare

Kind = Literal["variables", "preparation", "subsample"]

# By the most columns: the groups of neighbouring variables that are left out in turn, and the
# preparations that are tried. Each costs about as much as preparing the table once.
EFFORT = {50: (12, 5), 500: (4, 2), math.inf: (2, 1)}
THOROUGH = (50, 5)
SUBSAMPLE_SHARE = 0.8
SPACING_NEIGHBOURS = 10
PREPARATIONS: dict[str, dict[str, Any]] = {
    "untransformed standard scores": {"transform": "none", "scale": "standard"},
    "scaling by the interquartile range": {"scale": "robust"},
    "a Yeo–Johnson transform": {"transform": "yeo_johnson"},
    "complete rows only": {"impute": "complete"},
    "no principal components": {"pca": None},
}


@dataclass(frozen=True)
class Variation:
    """The partition after one change, against the run's own on the rows that both have.

    ``change`` lists the variables left out, or names the preparation or the algorithm chosen.
    ``jaccard`` is that of ``weakest``, the cluster least well found again. NaN if the fit failed.
    """

    kind: Kind
    change: tuple[str, ...]
    n_clusters: int = 0
    ari: float = np.nan
    weakest: int = 0
    jaccard: float = np.nan


@dataclass(frozen=True, eq=False)
class Sensitivity:
    variations: tuple[Variation, ...]
    consensus: Consensus | None


def sensitivity(
    features: pd.DataFrame,
    clustering: Clustering,
    stability: Stability | None,
    method: Method,
    protocol: Protocol,
    seed: int,
    shared: Shared,
) -> Sensitivity | None:
    """``features`` are the rows that were clustered. Other variables and preparations keep the
    run's method and parameters; subsamples choose those afresh. None if there is nothing to test.
    """
    labels = clustering.labels[clustering.sample_rows]
    wanted = protocol.n_resamples or protocol.n_reselections
    if not wanted or clustering.estimator is None or labels.max() < 1:
        return None
    table, settings = features.iloc[clustering.sample_rows], clustering.model.recipe.settings
    size = table.shape[1] if len(table) <= QUADRATIC_ROWS else math.inf
    usual = next(effort for most, effort in EFFORT.items() if size <= most)
    effort = THOROUGH if protocol.n_reselections else usual
    choices = shared.once(
        ("other choices", len(table), seed, effort),
        lambda: list(_other_choices(table, clustering.sample, settings, *effort)),
    )
    has_radius = any(getattr(clustering.estimator, name, None) for name in RADII)
    spacing = _spacing(clustering.sample) if has_radius else None
    variations = [_refitted(clustering.estimator, spacing, labels, seed, *one) for one in choices]
    again = partial(_reselected, table, labels, settings, method, protocol, seed)
    variations += map(again, range(protocol.n_reselections))
    return Sensitivity(tuple(variations), Consensus.of(stability, labels) if stability else None)


def _other_choices(
    table: pd.DataFrame, own: Points, settings: Preparation, n_groups: int, n_preparations: int
) -> Iterator[tuple[Variation, Points | None, ndarray | None]]:
    """Each change with its points, unless they cannot be prepared, and the rows that they are."""
    if (n_columns := table.shape[1]) > 1:
        for group in np.array_split(table.columns.to_numpy(), min(n_groups, n_columns)):
            blank = Variation("variables", tuple(group))
            yield blank, *_prepared(table.drop(columns=group), settings)
    earlier = [own]
    for name, changes in list(PREPARATIONS.items())[:n_preparations]:
        if (other := replace(settings, **changes)) == settings:
            continue
        points, used = _prepared(table, other)
        if points and not any(_alike(points.X, same.X) for same in earlier):
            earlier.append(points)
            yield Variation("preparation", (name,)), points, used


def _prepared(table: pd.DataFrame, settings: Preparation) -> tuple[Points | None, ndarray | None]:
    try:
        prepared = prepare(table, settings)
    except ValueError:  # Such as too few complete rows.
        return None, None
    return prepared.points, prepared.used


def _alike(X: ndarray, other: ndarray) -> bool:
    """Then it is no other choice."""
    return X.shape == other.shape and bool((X - other).var() < 1e-3 * X.var())


def _refitted(
    estimator: Any,
    spacing: float | None,
    labels: ndarray,
    seed: int,
    blank: Variation,
    points: Points | None,
    used: ndarray | None,
) -> Variation:
    if points is None:
        return blank
    points = copy(points)  # So that what the fit derives from them is not kept for the sweep.
    if spacing:
        # A radius means the same only where rows lie as close together as they did.
        points = Points(points.X * (spacing / _spacing(points)), points.metric)
    try:
        found = fit(configured(estimator, {}, derive_seed(seed, "fit")), points).labels
    except ValueError:  # Such as fewer distinct rows than clusters.
        return blank
    return _compared(blank, labels[used], found)


def _spacing(points: Points) -> float:
    return float(points.kth_distances(SPACING_NEIGHBOURS, limit=200).mean()) or 1.0


def _reselected(
    table: pd.DataFrame,
    labels: ndarray,
    settings: Preparation,
    method: Method,
    protocol: Protocol,
    seed: int,
    number: int,
) -> Variation:
    """Without repeats, which a search would take for dense clusters."""
    order = generator(seed, "reselection", number).permutation(len(table))
    rows = order[: round(SUBSAMPLE_SHARE * len(table))]
    try:
        prepared = prepare(table.iloc[rows], settings)
        chosen = cluster(prepared, method, protocol, derive_seed(seed, "reselect", number))
    except ValueError:
        return Variation("subsample", ())
    blank = Variation("subsample", (chosen.algorithm,))
    return _compared(blank, labels[rows][prepared.used], chosen.labels)


def _compared(blank: Variation, labels: ndarray, found: ndarray) -> Variation:
    sizes = cluster_sizes(labels)
    jaccards = best_matches(labels, found, len(sizes))[0]
    # Stray rows are not expected to form a cluster again.
    jaccards[sizes < min(LEAST_ROWS, sizes.max(initial=0))] = np.inf
    if not len(jaccards):
        return blank
    weakest = int(jaccards.argmin())
    return replace(
        blank,
        n_clusters=int(found.max()) + 1,
        ari=ari(labels, found),
        weakest=weakest,
        jaccard=float(jaccards[weakest]),
    )
