"""DBSCAN: dense regions are clusters, and the rows between them are noise."""

import math

import numpy as np
from numpy import ndarray

from harness.algorithms.base import Clusterer
from harness.algorithms.traits import Traits
from harness.core.checks import require_above, require_count
from harness.core.citation import Citation
from harness.core.labels import number_by_size
from harness.geometry import kernels
from harness.geometry.points import MATRIX_ROWS, Points

# A list of neighbours is long enough to reach min_samples in nearly any resample, up to this.
LONGEST_LIST = 512


class DBSCAN(Clusterer):
    """Link the core rows that lie within ``eps`` of each other; rows near none are noise.

    Parameters
    ----------
    eps : float, default=0.5
        The radius of a row's neighbourhood. Memory does not depend on it.
    min_samples : int, default=5
        A row is a core row if this many rows, itself included, lie within ``eps``.

    Attributes
    ----------
    labels_ : ndarray of shape (n_rows,)
        Clusters, numbered by falling size, and −1 for noise.
    """

    traits = Traits(
        "DBSCAN",
        Citation(
            "Ester et al. 1996",
            "Ester M, Kriegel HP, Sander J, Xu X. A density-based algorithm for discovering "
            "clusters in large spatial databases with noise. Proc KDD 1996:226–231.",
        ),
        makes_noise=True,
        repeats="kept",
        size_dependent=("eps", "min_samples"),
        needs_every_row="eps",
    )

    def __init__(self, eps: float = 0.5, *, min_samples: int = 5) -> None:
        self.eps = eps
        self.min_samples = min_samples

    def check_params(self) -> None:
        require_above("eps", self.eps)
        require_count("min_samples", self.min_samples)

    def _fit(self, points: Points) -> None:
        self.labels_ = number_by_size(self.weighted_labels(points, np.ones(len(points))))[0]

    def weighted_labels(self, points: Points, weights: ndarray) -> ndarray:
        """Labels when row i occurs ``weights[i]`` times."""
        eps, least, weights = float(self.eps), float(self.min_samples), weights.astype(np.float64)
        if len(points) <= MATRIX_ROWS:
            return kernels.dbscan.fit(points.distances(), weights, eps, least)
        width = min(2 * self.min_samples + 16, LONGEST_LIST)
        graph = points.remember_latest("radius", (eps, width), lambda: _Graph(points, eps, width))
        return graph.labels(weights, least)


class _Graph:
    """The neighbours within eps in a long table, which all its resamples share."""

    def __init__(self, points: Points, eps: float, width: int) -> None:
        self.order, *boxed = points.remember("boxes", lambda: _boxed(points.X))
        self.places = np.argsort(self.order)
        self.space = (*boxed, points.manhattan, eps if points.manhattan else _squared(eps))
        self.lists = kernels.boxes.neighbour_lists(self.space, width)
        # Crowded rows that are apart in the whole table stay apart in every resample.
        self.regions = np.zeros(len(points), np.int64)
        crowded = (self.lists[1] == width).astype(np.float64)[self.places]
        self.regions = self.labels(crowded, 0.0)[self.order]

    def labels(self, weights: ndarray, min_samples: float) -> ndarray:
        return kernels.long_dbscan.fit(
            self.space, *self.lists, self.places, self.regions, weights[self.order], min_samples
        )[self.places]


def _boxed(X: ndarray) -> tuple[ndarray, ...]:
    """The order of a k-d tree with full blocks for leaves, and the arrays of a ``space`` in it."""
    block, tiled = kernels.boxes.BLOCK, kernels.tiles.tiled

    def arranged(rows: ndarray) -> ndarray:
        if len(rows) <= block:
            return rows
        widest = X[rows[:: len(rows) // block]].var(axis=0).argmax()
        rows = rows[np.argsort(X[rows, widest], kind="stable")]
        half = -(-len(rows) // (2 * block)) * block
        return np.concatenate([arranged(rows[:half]), arranged(rows[half:])])

    order = arranged(np.arange(len(X)))
    X, starts = X[order], np.arange(0, len(X), block)
    lows, highs = np.minimum.reduceat(X, starts), np.maximum.reduceat(X, starts)
    return order, X, tiled(X), tiled(lows), tiled(highs)


def _squared(eps: float) -> float:
    """The largest number whose root rounds to at most ``eps``, so a row at eps is within it."""
    square = min(eps, 1e150) ** 2
    while math.sqrt(larger := math.nextafter(square, math.inf)) == eps:
        square = larger
    return square
