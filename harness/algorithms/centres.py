"""What the methods with a centre for each cluster have in common."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy import ndarray
from numpy.typing import ArrayLike

from harness.algorithms.base import Clusterer
from harness.algorithms.rules import NearestCentre, Rule
from harness.core.checks import require_count
from harness.core.labels import number_by_size
from harness.core.threads import parallel_map
from harness.geometry.points import Points

Fit = tuple[ndarray, ndarray, float, int]

# From this many rows × columns × clusters, a start is long enough to deserve a thread.
THREADED_WORK = 1_000_000


def seeding_draws(random_state: Any, n_starts: int, n_clusters: int) -> ndarray:
    """The uniform numbers for greedy k-means++: starts × centres × candidates."""
    shape = (n_starts, n_clusters, 2 + int(math.log(n_clusters)))
    return np.random.default_rng(random_state).random(shape)


class CentreClusterer(Clusterer):
    """The best of several starts, after which each row belongs to its nearest centre."""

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
