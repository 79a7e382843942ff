"""k-means."""

import numpy as np
from numpy import ndarray

from harness.algorithms.centres import CentreClusterer, Fit
from harness.algorithms.traits import Traits
from harness.core.citation import Citation
from harness.geometry import kernels
from harness.geometry.points import MATRIX_ROWS, Points

# A table of squared distances pays up to this many rows for each column, and for each start.
TABLE_ROWS_A_COLUMN, TABLE_ROWS_A_START = 30, 150
# Single precision cannot resolve clusters that hold less of the variance than this.
RESOLVED = 1e-6


class KMeans(CentreClusterer):
    """Minimise the within-cluster sum of squares.

    Each start takes greedy k-means++ seeds, and then Hartigan's transfers, as R's ``kmeans``.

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
        The mean of each cluster.
    inertia_ : float
        The within-cluster sum of squares.
    n_iter_ : int
        The sweeps that the best start took.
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
        single = points.single_precision(with_table=n <= limit)
        found, _, within, sweeps = self._search(kernels.kmeans.search, single, draws)
        if within < RESOLVED * n:
            return self._search(
                kernels.kmeans.search, (points.X, points.tiles, points.X[:0]), draws
            )
        owners = found[: points.tiles.size // n_features].astype(np.float64)
        centres = np.repeat(points.X[:1], self.n_clusters, axis=0)
        within, more = kernels.kmeans.descend(
            points.X, points.tiles, owners, centres, self.max_iter - sweeps
        )
        return owners, centres, within, sweeps + more
