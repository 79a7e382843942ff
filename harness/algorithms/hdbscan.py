"""HDBSCAN: the dense regions that last longest as the density's threshold rises."""

import numpy as np
from numpy import ndarray
from sklearn.cluster._hdbscan import hdbscan

from harness.algorithms.base import Clusterer
from harness.algorithms.traits import Traits
from harness.core.checks import require_choice, require_count
from harness.core.citation import Citation
from harness.core.errors import HarnessError
from harness.core.labels import number_by_size
from harness.geometry import kernels
from harness.geometry.points import Points


class HDBSCAN(Clusterer):
    """scikit-learn's HDBSCAN, given a spanning tree made from the shared neighbours.

    Its own tree takes most of its time, and orders tied edges differently by processor. Quadratic
    time, linear memory.

    Parameters
    ----------
    min_cluster_size : int, default=5
        A smaller group is noise, or part of a larger one.
    min_samples : int, optional
        The rows, itself included, by which a row's density is judged; ``min_cluster_size`` by
        default. More of them give more noise.
    cluster_selection_method : {"eom", "leaf"}, default="eom"
        The clusters that last longest (excess of mass), or the finest ones.

    Attributes
    ----------
    labels_ : ndarray of shape (n_rows,)
        Clusters, numbered by falling size, and −1 for noise.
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
        found = hdbscan.tree_to_labels(tree, self.min_cluster_size, self.cluster_selection_method)
        self.labels_ = number_by_size(found[0])[0]


def _density_tree(points: Points, n_neighbours: int) -> ndarray:
    cores = (
        points.neighbours(n_neighbours)[1][:, -1].copy() if n_neighbours else np.zeros(len(points))
    )
    edges = kernels.tree.spanning(
        points.X, points.tiles, points.manhattan, points.stored_distances(), cores
    )
    shortest_first = np.argsort(edges[2], kind="stable")
    ordered = np.rec.fromarrays([part[shortest_first] for part in edges], hdbscan.MST_edge_dtype)
    return hdbscan.make_single_linkage(ordered)
