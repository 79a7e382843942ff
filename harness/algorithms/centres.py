"""k-means, k-medians and k-medoids."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy import ndarray
from numpy.typing import ArrayLike

from harness.algorithms.base import Clusterer
from harness.algorithms.rules import NearestCentre, Rule
from harness.algorithms.traits import Traits
from harness.core.checks import require_count
from harness.core.citation import Citation
from harness.core.labels import number_by_size
from harness.core.threads import parallel_map
from harness.geometry import kernels
from harness.geometry.points import MATRIX_ROWS, Layout, Points

Fit = tuple[ndarray, ndarray, float, int]

# From this many rows × columns × clusters, a start is long enough to deserve a thread.
THREADED_WORK = 1_000_000
# A table of squared distances pays up to this many rows for each column, and for each start.
TABLE_ROWS_A_COLUMN, TABLE_ROWS_A_START = 30, 150
# Single precision cannot resolve clusters that hold less of the variance than this.
RESOLVED = 1e-6


def seeding_draws(random_state: Any, n_starts: int, n_clusters: int) -> ndarray:
    """The uniform numbers for greedy k-means++: starts × centres × candidates."""
    shape = (n_starts, n_clusters, 2 + int(math.log(n_clusters)))
    return np.random.default_rng(random_state).random(shape)


class _NearestCentre(Clusterer):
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
        owners, centres, self.inertia_, self.n_iter_ = self._best_start(points, draws)
        self.labels_, order = number_by_size(owners[: len(points)].astype(np.int64))
        self.cluster_centers_ = centres[order]
        self._tie_order = np.argsort(order)  # So that predict breaks ties as the fit did.

    def _search(self, kernel: Callable[..., Fit], data: tuple, draws: ndarray) -> Fit:
        """``kernel`` on ``data``, whose first part is the rows, with the starts on threads."""
        if data[0].size * self.n_clusters < THREADED_WORK:
            return kernel(*data, draws, int(self.max_iter))
        batches = np.array_split(draws, min(self.n_init, 8))
        fits = parallel_map(lambda batch: kernel(*data, batch, int(self.max_iter)), batches)
        return min(fits, key=lambda fit: fit[2])

    @property
    def rule_(self) -> Rule:
        return NearestCentre({"metric": self.centre_metric}, {"centres": self.cluster_centers_})

    def predict(self, X: ArrayLike) -> ndarray:
        """The cluster of the nearest centre."""
        rows = self._new_rows(X)
        centres = Points(self.cluster_centers_[self._tie_order], self.centre_metric)
        return self._tie_order[centres.nearest_to(rows)[0][:, 0]]


class KMeans(_NearestCentre):
    """Minimise the within-cluster sum of squares, ``inertia_``, over ``n_init`` starts.

    Greedy k-means++ seeds, then Hartigan's transfers. With fewer distinct rows than
    ``n_clusters``, fewer clusters come back.
    """

    traits = Traits(
        "k-means",
        Citation(
            "Hartigan and Wong 1979",
            "Hartigan JA, Wong MA. Algorithm AS 136: a k-means clustering algorithm. J R Stat Soc "
            "C 1979;28:100–108.",
        ),
        linear_time=True,
        euclidean_only=True,
    )
    centre_metric = "euclidean"

    def _fit(self, points: Points) -> None:
        super()._fit(points.rotated)
        if points.rotated is not points:
            members = self.labels_ == np.arange(len(self.cluster_centers_))[:, None]
            self.cluster_centers_ = members @ points.X / members.sum(axis=1, keepdims=True)

    def _best_start(self, points: Points, draws: ndarray) -> Fit:
        """The starts run in single precision, twice as fast, and the best settles in double."""
        n, n_features = points.X.shape
        limit = min(MATRIX_ROWS, TABLE_ROWS_A_COLUMN * n_features, TABLE_ROWS_A_START * len(draws))
        singles, doubles = points.singles(n <= limit), Layout(points.X, points.tiles, points.X[:0])
        found, _, within, sweeps = self._search(kernels.kmeans.search, singles, draws)
        if within < RESOLVED * n:
            return self._search(kernels.kmeans.search, doubles, draws)
        owners = found[: points.tiles.size // n_features].astype(np.float64)
        centres = np.repeat(points.X[:1], self.n_clusters, axis=0)
        within, more = kernels.kmeans.descend(*doubles, owners, centres, self.max_iter - sweeps)
        return owners, centres, within, sweeps + more


class KMedians(_NearestCentre):
    """Minimise the Manhattan distance to coordinate-wise medians, ``inertia_``.

    Wild values pull on a median far less than on a mean.
    """

    traits = Traits(
        "k-medians",
        Citation(
            "Bradley et al. 1997",
            "Bradley PS, Mangasarian OL, Street WN. Clustering via concave minimization. Advances "
            "in Neural Information Processing Systems 9, 1997:368–374.",
        ),
        linear_time=True,
    )
    centre_metric = "manhattan"

    def _best_start(self, points: Points, draws: ndarray) -> Fit:
        ranked = points.remember("ranked", lambda: _ranked(points.columns))
        return self._search(kernels.kmedians.search, (points.X, points.tiles, ranked), draws)


class KMedoids(_NearestCentre):
    """Minimise the distance to centres that are rows (PAM). It suits Gower's distance.

    Quadratic time and memory.
    """

    traits = Traits(
        "k-medoids",
        Citation(
            "Kaufman and Rousseeuw 1990",
            "Kaufman L, Rousseeuw PJ. Finding Groups in Data: An Introduction to Cluster "
            "Analysis. Wiley, 1990.",
        ),
    )

    def _best_start(self, points: Points, draws: ndarray) -> Fit:
        self.centre_metric = points.metric
        distances = points.distances()

        def improved(start: ndarray) -> Fit:
            medoids = (start[:, 0] * len(points)).astype(np.int64)
            labels, total, sweeps = kernels.kmedoids.improve(distances, medoids, int(self.max_iter))
            return labels, points.X[medoids], total, sweeps

        return min(parallel_map(improved, draws), key=lambda fit: fit[2])


def _ranked(columns: ndarray) -> tuple[ndarray, ndarray, ndarray]:
    orders = np.argsort(columns, axis=1).astype(np.int32)
    ranks = np.empty(columns.shape[::-1], np.int32)
    np.put_along_axis(ranks, orders.T, np.arange(len(ranks))[:, None], axis=0)
    return columns, orders, ranks
