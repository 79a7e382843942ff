"""Spectral clustering of a neighbour graph."""

import numpy as np
from numpy import ndarray
from scipy import linalg, sparse
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import LinearOperator, eigsh, splu

from harness.algorithms.base import Clusterer
from harness.algorithms.traits import Traits
from harness.core.checks import require_count
from harness.core.citation import Citation
from harness.core.labels import number_by_size
from harness.geometry.points import Points

# Eigenvectors are computed in these batches, so that one embedding serves many values of k.
BATCHES = (4, 10, 50)
# Just past the largest eigenvalue, so that the shifted matrix is definite and needs no pivoting.
SHIFT = 1.0001


class Spectral(Clusterer):
    """Cut the graph that links each row to its nearest neighbours.

    This is scikit-learn's ``SpectralClustering(affinity="nearest_neighbors",
    assign_labels="cluster_qr")``, with SciPy's eigensolver called directly: scikit-learn always
    factorises the graph, which takes many times longer once the rows have more than a few columns.

    Parameters
    ----------
    n_clusters : int, default=8
        The number of eigenvectors, and so of clusters.
    n_neighbors : int, default=10
        The rows that each row is linked to, itself included.

    Attributes
    ----------
    labels_ : ndarray of shape (n_rows,)
        Clusters, numbered by falling size.
    """

    traits = Traits(
        "spectral clustering",
        Citation(
            "von Luxburg 2007",
            "von Luxburg U. A tutorial on spectral clustering. Stat Comput 2007;17:395–416.",
        ),
        compiled=False,
    )

    def __init__(self, n_clusters: int = 8, *, n_neighbors: int = 10) -> None:
        self.n_clusters = n_clusters
        self.n_neighbors = n_neighbors

    def check_params(self) -> None:
        require_count("n_clusters", self.n_clusters)
        require_count("n_neighbors", self.n_neighbors, 2)

    def _fit(self, points: Points) -> None:
        k = self.n_clusters
        if k == 1:
            self.labels_ = np.zeros(len(points), np.int64)
            return
        batches = () if points.is_subset else BATCHES  # A resample is cut only once.
        width = min(next((size for size in batches if size >= k), k), len(points))
        embedding = points.remember(
            ("spectral", self.n_neighbors, width), lambda: self._embed(points, width)
        )[:, :k]
        # Labels by pivoted QR (Damle, Minden and Ying 2019), which needs no restarts.
        pivots = linalg.qr(embedding.T, pivoting=True, mode="r")[1][:k]
        left, _, right = np.linalg.svd(embedding[pivots].T)
        self.labels_ = number_by_size(np.abs(embedding @ (left @ right)).argmax(axis=1))[0]

    def _embed(self, points: Points, width: int) -> ndarray:
        n, graph = len(points), points.neighbour_graph(self.n_neighbors - 1)
        graph = graph + graph.T
        scale, walk = graph.sum(axis=1) ** -0.5, graph.copy()
        walk.data *= scale.repeat(np.diff(walk.indptr)) * scale[walk.indices]
        # Piece by piece, since Lanczos can miss the repeated eigenvalue of a graph in pieces.
        pieces = number_by_size(connected_components(graph, directed=False)[1].astype(np.int64))[0]
        values, vectors = [], []
        for piece in range(min(pieces.max() + 1, width)):
            rows = np.flatnonzero(pieces == piece)
            own = walk[rows][:, rows] if len(rows) < n else walk
            found, local = _leading(own, width, flat=points.X.shape[1] <= 3)
            values.append(found.round(10))
            vectors.append(np.zeros((n, len(found))))
            vectors[-1][rows] = local
        order = np.argsort(-np.concatenate(values), kind="stable")[:width]
        return scale[:, None] * np.hstack(vectors)[:, order]


def _leading(walk: sparse.csr_array, width: int, flat: bool) -> tuple[ndarray, ndarray]:
    n = walk.shape[0]
    if n < max(100, 6 * width):
        return linalg.eigh(walk.toarray(), subset_by_index=[max(0, n - width), n - 1])
    start = np.random.default_rng(0).random(n)
    if flat:  # Eigenvalues crowd near 1, but the factors stay sparse.
        shifted = (walk - SHIFT * sparse.eye_array(n)).tocsc()
        factors = splu(shifted, "MMD_AT_PLUS_A", 0.0, options={"SymmetricMode": True})
        inverse = LinearOperator(walk.shape, factors.solve, dtype=float)
        return eigsh(walk, width, sigma=SHIFT, OPinv=inverse, v0=start, tol=1e-8)
    product = LinearOperator(walk.shape, walk.__matmul__, dtype=float)  # Fewer checks each step.
    return eigsh(product, width, which="LA", v0=start, tol=1e-6)
