"""k-means, k-medians and k-medoids."""

import math
from typing import Any

import numpy as np
from numpy import ndarray
from numpy.typing import ArrayLike

from harness import kernels
from harness.algorithms.base import Clusterer
from harness.checks import require_count
from harness.labels import number_by_size
from harness.points import Points
from harness.threads import parallel_map

Fit = tuple[ndarray, ndarray, float, int]

# From this many rows × columns × clusters, a start is long enough to deserve a thread.
THREADED_WORK = 300_000


def seeding_draws(random_state: Any, n_starts: int, n_clusters: int) -> ndarray:
    """The uniform numbers for greedy k-means++: starts × centres × candidates."""
    shape = (n_starts, n_clusters, 2 + int(math.log(n_clusters)))
    return np.random.default_rng(random_state).random(shape)


class _NearestCentre(Clusterer):
    linear_time = True
    centre_metric: str

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        n_init: int = 25,
        max_iter: int = 300,
        random_state: Any = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.n_init = n_init
        self.max_iter = max_iter
        self.random_state = random_state

    def check_params(self) -> None:
        for name in ("n_clusters", "n_init", "max_iter"):
            require_count(name, getattr(self, name))

    def _best_start(self, points: Points, draws: ndarray) -> Fit:
        raise NotImplementedError

    def _fit(self, points: Points) -> None:
        draws = seeding_draws(self.random_state, self.n_init, self.n_clusters)
        threaded = points.X.size * self.n_clusters >= THREADED_WORK
        batches = np.array_split(draws, min(self.n_init, 8)) if threaded else [draws]
        fits = parallel_map(lambda batch: self._best_start(points, batch), batches)
        labels, centres, self.inertia_, self.n_iter_ = min(fits, key=lambda fit: fit[2])
        self.labels_, order = number_by_size(labels)
        self.cluster_centers_ = centres[order]
        self._tie_order = np.argsort(order)  # So that predict breaks ties as the fit did.

    def predict(self, X: ArrayLike) -> ndarray:
        """The cluster of the nearest centre."""
        rows = self._new_rows(X)
        centres = Points(self.cluster_centers_[self._tie_order], self.centre_metric)
        return self._tie_order[centres.nearest_to(rows)[0][:, 0]]


class KMeans(_NearestCentre):
    """Minimise the within-cluster sum of squares, ``inertia_``, over ``n_init`` starts.

    Greedy k-means++ seeds, then Hartigan's transfers. With fewer distinct rows than
    ``n_clusters``, fewer clusters come back. Memory is rows × clusters.
    """

    centre_metric = "euclidean"
    euclidean_only = True

    def _fit(self, points: Points) -> None:
        super()._fit(points.rotated)
        if points.rotated is not points:
            members = self.labels_ == np.arange(len(self.cluster_centers_))[:, None]
            self.cluster_centers_ = members @ points.X / members.sum(axis=1, keepdims=True)

    def _best_start(self, points: Points, draws: ndarray) -> Fit:
        return kernels.kmeans.fit(points.X, points.columns, draws, int(self.max_iter))


class KMedians(_NearestCentre):
    """Minimise the Manhattan distance to coordinate-wise medians, ``inertia_``.

    Wild values pull on a median far less than on a mean.
    """

    centre_metric = "manhattan"

    def _best_start(self, points: Points, draws: ndarray) -> Fit:
        orders, ranks = points.remember("ranks", lambda: _sort_columns(points.columns))
        return kernels.kmedians.fit(
            points.X, points.columns, draws, int(self.max_iter), orders, ranks
        )


class KMedoids(_NearestCentre):
    """Minimise the distance to centres that are rows (PAM). It suits Gower's distance.

    Quadratic time and memory.
    """

    linear_time = False

    def _best_start(self, points: Points, draws: ndarray) -> Fit:
        self.centre_metric = points.metric
        distances, fits = points.distances(), []
        for start in draws:
            medoids = (start[:, 0] * len(points)).astype(np.int64)
            labels, total, sweeps = kernels.kmedoids.improve(distances, medoids, int(self.max_iter))
            fits.append((labels, points.X[medoids], total, sweeps))
        return min(fits, key=lambda fit: fit[2])


def _sort_columns(columns: ndarray) -> tuple[ndarray, ndarray]:
    orders = np.argsort(columns, axis=1).astype(np.int32)
    ranks = np.empty(columns.shape[::-1], np.int32)
    np.put_along_axis(ranks, orders.T, np.arange(len(ranks))[:, None], axis=0)
    return orders, ranks
