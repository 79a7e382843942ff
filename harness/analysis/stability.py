"""Hennig's (2007) cluster-wise bootstrap stability, as in R's ``fpc::clusterboot``."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy import ndarray
from sklearn import cluster

from harness.algorithms import DBSCAN
from harness.algorithms.fitting import configured, fit, map_fits
from harness.core.labels import NOISE, cross_table
from harness.core.seeds import derive_seed, generator
from harness.geometry.points import Points

STABLE = 0.85
DOUBTFUL = 0.6


@dataclass(frozen=True, eq=False)
class Stability:
    """``jaccards`` is resamples × clusters.

    ``loyalty`` is the share of its resamples in which a row stayed with its cluster's best
    match; NaN for noise. ``n_failed`` resamples could not be fitted, and score 0.
    """

    jaccards: ndarray
    loyalty: ndarray
    n_failed: int

    @property
    def by_cluster(self) -> ndarray:
        return self.jaccards.mean(axis=0)


def reading(jaccard: float) -> str:
    return "stable" if jaccard > STABLE else "fuzzy" if jaccard >= DOUBTFUL else "not to be trusted"


def bootstrap(
    points: Points, estimator: Any, labels: ndarray, n_clusters: int, n_resamples: int, seed: int
) -> Stability:
    """Refit on each resample and match every cluster in ``labels`` to its most similar one.

    Scores are taken on the resampled rows. A cluster absent from a resample scores 0, and noise
    is neither scored nor matched.
    """
    n = len(points)

    def resample(number: int) -> tuple[ndarray, ndarray, ndarray] | None:
        counts = np.bincount(generator(seed, "resample", number).integers(n, size=n), minlength=n)
        refit = configured(estimator, {}, derive_seed(seed, "refit", number))
        try:
            rows, found = _recluster(refit, points, counts)
        except ValueError:  # Such as fewer distinct rows than clusters.
            return None
        jaccards, stayed = best_matches(labels[rows], found, n_clusters)
        drawn, loyal = np.zeros((2, n), bool)
        drawn[rows], loyal[rows] = True, stayed
        return jaccards, drawn, loyal

    outcomes = map_fits(estimator, points, resample, range(n_resamples))
    jaccards, drawn, loyal = np.zeros((n_resamples, n_clusters)), np.zeros(n), np.zeros(n)
    for number, outcome in enumerate(outcomes):
        if outcome is not None:
            jaccards[number] = outcome[0]
            drawn += outcome[1]
            loyal += outcome[2]
    loyalty = np.divide(loyal, drawn, out=np.full(n, np.nan), where=(drawn > 0) & (labels != NOISE))
    return Stability(jaccards, loyalty, sum(outcome is None for outcome in outcomes))


def _recluster(estimator: Any, points: Points, counts: ndarray) -> tuple[ndarray, ndarray]:
    """The resampled rows and their new labels.

    Repeats are dropped, except for DBSCAN (fpc's ``multipleboot``), where that thins the density.
    """
    rows = np.flatnonzero(counts)
    if isinstance(estimator, DBSCAN):
        found = estimator.weighted_labels(points, counts)[rows]
    elif isinstance(estimator, cluster.DBSCAN):
        found = estimator.fit_predict(points.X[rows], sample_weight=counts[rows])
    else:
        return rows, fit(estimator, points.subset(rows)).labels
    return np.repeat(rows, counts[rows]), np.repeat(found, counts[rows])


def best_matches(original: ndarray, found: ndarray, n_clusters: int) -> tuple[ndarray, ndarray]:
    """Each original cluster's best Jaccard, and whether each row is in that best match."""
    table = cross_table(original - NOISE, found - NOISE)
    unions = table.sum(axis=1)[:, None] + table.sum(axis=0) - table
    similarity = table / np.maximum(unions, 1)
    similarity[:, 0] = 0.0
    jaccards = np.zeros(n_clusters)
    jaccards[: len(table) - 1] = similarity[1:].max(axis=1)
    matches = similarity.argmax(axis=1) + NOISE
    return jaccards, (found == matches[original - NOISE]) & (found != NOISE)
