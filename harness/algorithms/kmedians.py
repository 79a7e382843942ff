"""k-medians."""

import numpy as np
from numpy import ndarray

from harness.algorithms.centres import CentreClusterer, Fit
from harness.algorithms.traits import Traits
from harness.core.citation import Citation
from harness.geometry import kernels
from harness.geometry.points import MATRIX_ROWS, WIDE_COLUMNS, Points


class KMedians(CentreClusterer):
    """Minimise the Manhattan distance to coordinate-wise medians.

    Wild values pull on a median far less than on a mean.

    Parameters
    ----------
    n_clusters : int, default=8
        The number of clusters. With fewer distinct rows, fewer come back.
    n_init : int, default=25
        The number of starts, of which the best is kept.
    max_iter : int, default=300
        The most sweeps over the rows in one start.
    random_state : int, Generator or None, default=None
        Seeds the starts.

    Attributes
    ----------
    labels_ : ndarray of shape (n_rows,)
        Clusters, numbered by falling size.
    cluster_centers_ : ndarray of shape (n_clusters, n_features)
        The median of each cluster in each column.
    inertia_ : float
        The total Manhattan distance of the rows to their centres.
    n_iter_ : int
        The sweeps that the best start took.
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
        if len(points) <= MATRIX_ROWS and points.X.shape[1] >= max(len(points), WIDE_COLUMNS):
            return self._best_wide_start(points, draws)
        ranked = points.remember("ranked", lambda: _ranked(points.columns))
        return self._search(kernels.kmedians.search, (points.X, points.tiles, ranked), draws)

    def _best_wide_start(self, points: Points, draws: ndarray) -> Fit:
        """The same steps for all starts side by side. A cluster that recurs is measured once."""
        n, k, tiles = len(points), self.n_clusters, points.tiles
        ranks, ordered, table = points.inherit("wide medians", _tabulated, _restricted)
        table = np.pad(table, [(0, 0), (0, tiles.size // points.X.shape[1] - n)])
        seeds = (kernels.seeding.start(points.X, tiles, table, draw, True) for draw in draws)
        labels = np.array([owners[:n] for _, owners in seeds])
        known = {bytes(n): np.full(n, np.inf)}  # By a cluster's mask, the distances to its median.
        sweeps, moving = np.zeros(len(draws), int), np.ones(len(draws), bool)
        while moving.any() and sweeps.max() < self.max_iter:
            members = labels[:, None] == np.arange(k)[:, None]
            masks = [mask.tobytes() for mask in members.reshape(-1, n)]
            new = [mask for mask in dict.fromkeys(masks) if mask not in known]
            stacked = np.frombuffer(bytearray().join(new), bool).reshape(-1, n)
            centres = kernels.kmedians.medians(ranks, ordered, stacked)
            known |= zip(
                new, kernels.distances.cost_table(centres, tiles, True)[:, :n], strict=True
            )
            costs = np.array([known[mask] for mask in masks]).reshape(-1, k, n)
            nearest = costs.argmin(axis=1)
            sweeps, moving, labels = sweeps + moving, (nearest != labels).any(axis=1), nearest
        totals = costs.min(axis=1).sum(axis=1)
        best = totals.argmin()
        members[best, ~members[best].any(axis=1)] = True  # An empty cluster's centre is dropped.
        centres = kernels.kmedians.medians(ranks, ordered, members[best])
        return labels[best], centres, float(totals[best]), int(sweeps[best])


def _tabulated(points: Points) -> tuple[ndarray, ndarray, ndarray]:
    """Each value's rank in its column, the sorted columns, and the distances between the rows."""
    _, orders, ranks = _ranked(points.columns)
    table = kernels.distances.cost_table(points.X, points.tiles, True)[:, : len(points)]
    ranks = ranks.astype(np.min_scalar_type(len(points)))
    return ranks, np.take_along_axis(points.X, orders.T, axis=0).copy("C"), table


def _restricted(whole: tuple[ndarray, ...], rows: ndarray) -> tuple[ndarray, ndarray, ndarray]:
    ranks, ordered, table = whole
    return ranks[rows], ordered, table[np.ix_(rows, rows)]


def _ranked(columns: ndarray) -> tuple[ndarray, ndarray, ndarray]:
    """The order among equal values cannot change a median, so the sort need not be stable."""
    orders = np.argsort(columns, axis=1).astype(np.int32)
    ranks = np.empty(columns.shape[::-1], np.int32)
    np.put_along_axis(ranks, orders.T, np.arange(len(ranks))[:, None], axis=0)
    return columns, orders, ranks
