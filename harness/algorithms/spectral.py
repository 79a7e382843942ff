"""Spectral clustering: scikit-learn's embedding of a neighbour graph, then k-means."""

import warnings
from typing import Any

import numpy as np
from numpy import ndarray
from scipy.sparse import csr_matrix
from sklearn.manifold import spectral_embedding

from harness.algorithms.base import Clusterer
from harness.algorithms.centres import KMeans
from harness.checks import require_count
from harness.points import Points

# Eigenvectors are computed in tens, so that one embedding serves every usual k.
EIGENVECTOR_BATCH = 10


class Spectral(Clusterer):
    """Cut the graph that links each row to its ``n_neighbors`` nearest, itself included."""

    def __init__(
        self, n_clusters: int = 8, *, n_neighbors: int = 10, random_state: Any = None
    ) -> None:
        self.n_clusters = n_clusters
        self.n_neighbors = n_neighbors
        self.random_state = random_state

    def check_params(self) -> None:
        require_count("n_clusters", self.n_clusters)
        require_count("n_neighbors", self.n_neighbors, 2)

    def _fit(self, points: Points) -> None:
        if self.n_clusters in (1, len(points)):
            self.labels_ = np.arange(len(points)) % self.n_clusters
            return
        width = min(-(-self.n_clusters // EIGENVECTOR_BATCH) * EIGENVECTOR_BATCH, len(points) - 1)
        embedding = points.remember(
            ("spectral", self.n_neighbors, width), lambda: self._embed(points, width)
        )
        kmeans = KMeans(self.n_clusters, random_state=self.random_state)
        self.labels_ = kmeans.fit_points(Points(embedding[:, : self.n_clusters])).labels_

    def _embed(self, points: Points, width: int) -> ndarray:
        neighbours = points.neighbours(self.n_neighbors - 1)[0]
        n, k = neighbours.shape
        graph = csr_matrix((np.full(n * k, 0.5), neighbours.ravel(), np.arange(n + 1) * k), (n, n))
        with warnings.catch_warnings():
            # A graph in pieces is the good case here: the pieces are the clusters.
            warnings.filterwarnings("ignore", "Graph is not fully connected")
            return spectral_embedding(
                graph + graph.T, n_components=width, drop_first=False, random_state=0
            )
