"""Agglomerative clustering: one tree is built, and every k is a cut of it."""

import numpy as np
from numpy import ndarray
from scipy.cluster.hierarchy import linkage

from harness.algorithms.base import Clusterer
from harness.algorithms.traits import Traits
from harness.core.checks import require_choice, require_count
from harness.core.citation import Citation
from harness.core.errors import HarnessError
from harness.core.labels import number_by_size
from harness.core.protocol import QUADRATIC_ROWS
from harness.geometry import kernels
from harness.geometry.points import Points

LINKAGES = ("ward", "complete", "average", "single")


class Agglomerative(Clusterer):
    """Merge the two nearest clusters until ``n_clusters`` remain. Quadratic time.

    Ward's linkage on a narrow table needs only the clusters' means. Any other tree is SciPy's,
    from all distances, and takes at most 10,000 rows.

    Parameters
    ----------
    n_clusters : int, default=2
        Where the tree is cut.
    linkage : {"ward", "complete", "average", "single"}, default="ward"
        How near two clusters are: by the rise in the sum of squares (R's ``ward.D2``), or by the
        largest, mean or smallest distance between their rows.

    Attributes
    ----------
    labels_ : ndarray of shape (n_rows,)
        Clusters, numbered by falling size.
    merges_ : ndarray of shape (n_rows - 1, 4)
        The whole tree, as SciPy's linkage matrix.
    """

    traits = Traits(
        "agglomerative clustering",
        Citation(
            "Kaufman and Rousseeuw 1990",
            "Kaufman L, Rousseeuw PJ. Finding Groups in Data: An Introduction to Cluster "
            "Analysis. Wiley, 1990.",
        ),
    )

    def __init__(self, n_clusters: int = 2, *, linkage: str = "ward") -> None:
        self.n_clusters = n_clusters
        self.linkage = linkage

    def check_params(self) -> None:
        require_count("n_clusters", self.n_clusters)
        require_choice("linkage", self.linkage, LINKAGES)

    def _fit(self, points: Points) -> None:
        if self.linkage == "ward" and points.manhattan:
            raise HarnessError(
                "Ward's linkage needs Euclidean distances; choose average, complete or single."
            )
        self.merges_ = points.remember(("tree", self.linkage), lambda: self._tree(points))
        self.labels_ = number_by_size(kernels.tree.cut(self.merges_, int(self.n_clusters)))[0]

    def _tree(self, points: Points) -> ndarray:
        if len(points) == 1:
            return np.empty((0, 4))
        if self.linkage == "ward" and not points.wide and len(points) <= QUADRATIC_ROWS:
            edges = kernels.ward.merges(kernels.tiles.tiled(points.X - points.X[0]), len(points))
            return kernels.tree.joined(edges[np.argsort(edges[:, 2], kind="stable")])
        return linkage(points.pair_distances(), self.linkage)
