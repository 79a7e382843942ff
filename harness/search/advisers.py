"""The classical advisers on the number of clusters and on eps. They advise; they choose nothing."""

from dataclasses import dataclass

import numpy as np
from numpy import ndarray

from harness.algorithms import KMeans
from harness.core.seeds import derive_seed, generator
from harness.core.threads import parallel_map
from harness.geometry.components import principal_axes
from harness.geometry.points import MATRIX_ROWS, Points
from harness.metrics.internal import separation

MAX_K = 10
GAP_ROWS = 1000
# A curve has an elbow if it falls this many times as steeply before it as after it. On
# independent noise in ten columns or more, the ratio stays below this.
LEAST_BEND = 2.5


@dataclass(frozen=True, eq=False)
class Gap:
    """The gap statistic (Tibshirani, Walther and Hastie 2001) for k = 1, 2, ...

    As R's ``clusGap`` with ``d.power = 2`` and ``spaceH0 = "scaledPCA"``, on ``n_rows`` rows.
    """

    values: ndarray
    standard_errors: ndarray
    n_rows: int

    @property
    def k(self) -> int:
        """The smallest k that the next does not beat by a standard error; 1 means no clusters."""
        enough = self.values[:-1] >= (self.values - self.standard_errors)[1:]
        return int(enough.argmax()) + 1 if enough.any() else len(self.values)


@dataclass(frozen=True, eq=False)
class Advice:
    """k-means for each k in ``ks``, from 1. The silhouette is NaN at k = 1."""

    ks: ndarray
    within: ndarray
    silhouettes: ndarray
    gap: Gap | None

    @property
    def elbow_k(self) -> int | None:
        """None if the curve hardly bends."""
        within, at = self.within, knee(self.within)
        if not 0 < at < len(within) - 1:
            return None
        before = (within[0] - within[at]) / at
        after = (within[at] - within[-1]) / (len(within) - 1 - at)
        return int(self.ks[at]) if before >= LEAST_BEND * after else None

    @property
    def silhouette_k(self) -> int:
        return int(self.ks[np.nan_to_num(self.silhouettes, nan=-2).argmax()])

    @property
    def choices(self) -> dict[str, int | None]:
        """The k that each adviser favours, if it has one."""
        gap_k = self.gap.k if self.gap else None
        return {"elbow": self.elbow_k, "silhouette": self.silhouette_k, "gap": gap_k}


@dataclass(frozen=True, eq=False)
class KDistances:
    """Each row's distance to its ``k``-th nearest other row, ascending."""

    k: int
    values: ndarray

    @property
    def knee(self) -> float:
        """Of the lowest 99.9%, since one wild row would drag the chord."""
        kept = self.values[: int(0.999 * len(self.values))]
        return float(kept[knee(kept)])


def knee(curve: ndarray) -> int:
    """The index at which a convex curve lies farthest below its chord."""
    return int((np.linspace(curve[0], curve[-1], len(curve)) - curve).argmax())


def k_distances(points: Points, min_samples: int, limit: int = MATRIX_ROWS) -> KDistances:
    """From every row or, past ``limit`` of them, from a sample to all rows."""
    k = min(max(1, min_samples - 1), len(points) - 1)
    return KDistances(k, np.sort(points.kth_distances(k, limit)))


def advise(points: Points, n_references: int, seed: int, max_k: int = MAX_K) -> Advice:
    if points.manhattan:  # k-means knows one metric, whatever the run used.
        points = Points(points.X)
    # Fewer than the distinct rows, so that a sum of squares is left to take the logarithm of.
    distinct = len(np.unique(points.sample(GAP_ROWS, seed).X, axis=0))
    ks = np.arange(1, max(1, min(max_k, len(points) // 3, distinct - 1)) + 1)
    fits = _kmeans_by_k(points, ks, derive_seed(seed, "fit"))
    silhouettes = parallel_map(lambda fit: separation(points, fit.labels_).silhouette, fits)
    gap = None
    if n_references and distinct > 1:
        gap = _gap(points.sample(GAP_ROWS, seed), ks, n_references, seed)
    return Advice(ks, np.array([fit.inertia_ for fit in fits]), np.array(silhouettes), gap)


def _kmeans_by_k(points: Points, ks: ndarray, seed: int) -> list[KMeans]:
    return [
        (KMeans(k, random_state=seed) if k > 1 else KMeans(1, n_init=1, random_state=seed))
        .fit_points(points)
        for k in ks.tolist()
    ]  # fmt: skip


def _gap(points: Points, ks: ndarray, n_references: int, seed: int) -> Gap:
    def log_within(data: Points, fit_seed: int) -> ndarray:
        return np.log([fit.inertia_ for fit in _kmeans_by_k(data, ks, fit_seed)])

    # k-means ignores rotation, so the references can stay in the principal axes.
    sides = np.ptp(points.X @ principal_axes(points.X)[0].T, axis=0)

    def reference(number: int) -> ndarray:
        box = generator(seed, "gap", number).random((len(points), len(sides))) * sides
        return log_within(Points(box), derive_seed(seed, "gap fit", number))

    references = np.array(parallel_map(reference, range(n_references)))
    errors = references.std(axis=0, ddof=1) * np.sqrt(1 + 1 / n_references)
    observed = log_within(points, derive_seed(seed, "fit"))
    return Gap(references.mean(axis=0) - observed, errors, len(points))
