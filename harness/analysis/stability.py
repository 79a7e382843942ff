"""Hennig's (2007) cluster-wise bootstrap stability, as in R's ``fpc::clusterboot``."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy import ndarray

from harness.algorithms.fitting import configured, map_fits
from harness.algorithms.resampling import fit_resample
from harness.core.labels import NOISE, cross_table
from harness.core.seeds import derive_seed, generator
from harness.geometry.points import Points

# Hennig's bands: the least mean Jaccard for each reading.
HIGHLY_STABLE, STABLE, DOUBTFUL = 0.85, 0.75, 0.6
BANDS = {
    HIGHLY_STABLE: "highly stable",
    STABLE: "stable",
    DOUBTFUL: "a pattern with doubtful members",
    0.0: "not to be trusted",
}
NOT_DRAWN = -2


@dataclass(frozen=True, eq=False)
class Stability:
    """What became of the clusters in each resample.

    Attributes
    ----------
    jaccards : ndarray of shape (n_resamples, n_clusters)
        Each cluster's similarity to its best match.
    stayed_share : ndarray of shape (n_rows,)
        The share of its resamples in which a row stayed with that match; NaN for noise.
    resample_labels : ndarray of shape (n_resamples, n_rows)
        In each resample's own numbers and a small integer type: −1 for noise, and
        ``NOT_DRAWN`` for a row that it lacks.
    n_failed : int
        Resamples that could not be fitted. They score 0, and count as drawing no row.
    """

    jaccards: ndarray
    stayed_share: ndarray
    resample_labels: ndarray
    n_failed: int

    @property
    def by_cluster(self) -> ndarray:
        return self.jaccards.mean(axis=0)


def reading(jaccard: float) -> str:
    return next(words for least, words in BANDS.items() if jaccard >= least)


def bootstrap(
    points: Points, estimator: Any, labels: ndarray, n_clusters: int, n_resamples: int, seed: int
) -> Stability:
    """Refit on each resample and match every cluster in ``labels`` to its most similar one.

    Scores are taken on the resampled rows. A cluster absent from a resample scores 0, and noise
    is neither scored nor matched.
    """
    n = len(points)
    jaccards, stayed = np.zeros((n_resamples, n_clusters)), np.zeros((n_resamples, n), bool)
    found = np.full((n_resamples, n), NOT_DRAWN, np.min_scalar_type(-n - 1))

    def resample(number: int) -> bool:
        refit = configured(estimator, {}, derive_seed(seed, "refit", number))
        try:
            rows, new = fit_resample(refit, points, generator(seed, "resample", number))
        except ValueError:  # Such as fewer distinct rows than clusters.
            return False
        found[number, rows] = new
        jaccards[number], stayed[number, rows] = best_matches(labels[rows], new, n_clusters)
        return True

    fitted = map_fits(estimator, points, resample, range(n_resamples))
    drawn = np.sum(found != NOT_DRAWN, axis=0) * (labels != NOISE)
    shares = np.divide(stayed.sum(axis=0), drawn, out=np.full(n, np.nan), where=drawn > 0)
    compact = found.astype(np.min_scalar_type(-int(found.max(initial=1)) - 1))
    return Stability(jaccards, shares, compact, fitted.count(False))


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
