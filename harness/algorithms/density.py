"""DBSCAN and HDBSCAN: dense regions are clusters, and the rows between them are noise."""

import numpy as np
from numpy import ndarray
from sklearn.cluster._hdbscan import hdbscan

from harness.algorithms.base import Clusterer
from harness.algorithms.traits import Traits
from harness.core.checks import require_above, require_choice, require_count
from harness.core.citation import Citation
from harness.core.errors import HarnessError
from harness.core.labels import number_by_size
from harness.geometry import kernels
from harness.geometry.points import MATRIX_ROWS, Points


class DBSCAN(Clusterer):
    """A row is a core row if ``min_samples`` rows, itself included, lie within ``eps``.

    Memory is linear in the rows whatever ``eps`` is.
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
        n = len(points)
        if n <= MATRIX_ROWS:
            places, distances = np.arange(n), points.distances()
            windows = np.tile([0, n], (n, 1))
        else:
            # Sorted along the widest column, a row's neighbours lie in a window around it.
            axis, order, points = points.remember("along widest", lambda: _along_widest(points))
            places, distances, weights = np.argsort(order), np.empty((0, 0)), weights[order]
            reach = self.eps + 1e-9 * (self.eps + np.abs(axis))
            windows = np.searchsorted(axis, np.column_stack([axis - reach, axis + reach]))
        return kernels.dbscan.fit(
            points.X,
            points.tiles,
            points.manhattan,
            distances,
            windows,
            places,
            weights.astype(np.float64),
            float(self.eps),
            float(self.min_samples),
        )[places]


def _along_widest(points: Points) -> tuple[ndarray, ndarray, Points]:
    widest = points.X[:, points.variances.argmax()]
    order = np.argsort(widest)
    return widest[order], order, points.subset(order)


class HDBSCAN(Clusterer):
    """scikit-learn's HDBSCAN, given a spanning tree made from the shared neighbours.

    Its own tree takes most of its time. Quadratic time, linear memory.
    """

    traits = Traits(
        "HDBSCAN",
        Citation(
            "Campello et al. 2013",
            "Campello RJGB, Moulavi D, Sander J. Density-based clustering based on hierarchical "
            "density estimates. Proc PAKDD 2013:160–172.",
        ),
        compiled=False,
        makes_noise=True,
        repeats="spread",
        size_dependent=("min_cluster_size", "min_samples"),
        needs_every_row="min_cluster_size",
        max_rows=20_000,
    )

    def __init__(
        self,
        min_cluster_size: int = 5,
        *,
        min_samples: int | None = None,
        cluster_selection_method: str = "eom",
    ) -> None:
        self.min_cluster_size = min_cluster_size
        self.min_samples = min_samples
        self.cluster_selection_method = cluster_selection_method

    def check_params(self) -> None:
        require_count("min_cluster_size", self.min_cluster_size, 2)
        if self.min_samples is not None:
            require_count("min_samples", self.min_samples)
        require_choice("cluster_selection_method", self.cluster_selection_method, ("eom", "leaf"))

    def _fit(self, points: Points) -> None:
        if len(points) < 2:
            raise HarnessError("HDBSCAN needs at least two rows (n_samples=1).")
        others = (self.min_samples or self.min_cluster_size) - 1
        tree = points.remember(("density tree", others), lambda: _density_tree(points, others))
        labels = hdbscan.tree_to_labels(tree, self.min_cluster_size, self.cluster_selection_method)[
            0
        ]
        self.labels_ = number_by_size(labels)[0]


def _density_tree(points: Points, n_neighbours: int) -> ndarray:
    cores = (
        points.neighbours(n_neighbours)[1][:, -1].copy() if n_neighbours else np.zeros(len(points))
    )
    edges = kernels.tree.spanning(
        points.X, points.tiles, points.manhattan, points.shortcut(), cores
    )
    return hdbscan._process_mst(np.rec.fromarrays(edges, hdbscan.MST_edge_dtype))
