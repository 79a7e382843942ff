"""k-medoids."""

import numpy as np
from numpy import ndarray

from harness.algorithms.centres import CentreClusterer, Fit
from harness.algorithms.traits import Traits
from harness.core.citation import Citation
from harness.geometry import kernels
from harness.geometry.points import Points


class KMedoids(CentreClusterer):
    """Minimise the distance to centres that are rows (PAM). It suits Gower's distance.

    Quadratic time and memory.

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
        The medoid of each cluster.
    inertia_ : float
        The total distance of the rows to their medoids.
    n_iter_ : int
        The sweeps that the best start took.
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
        self._metric = points.metric
        distances = points.inherit(
            "single distances",
            _single_distances,
            lambda whole, rows: kernels.distances.submatrix(whole, rows, rows),
        )
        starts = (draws[:, :, 0] * len(points)).astype(np.int64)
        fits = [
            kernels.kmedoids.improve(distances, medoids, starts[:number], int(self.max_iter))
            for number, medoids in enumerate(starts)
        ]
        best = np.argmin([total for total, _ in fits])
        centres = points.X[starts[best]]
        labels, lengths = Points(centres, points.metric).nearest_to(points.X)
        return labels[:, 0], centres, float(lengths.sum()), fits[best][1]

    @property
    def centre_metric(self) -> str:  # type: ignore[override]
        return self._metric


def _single_distances(points: Points) -> ndarray:
    """Scaled by a power of two, so that no unit can overflow and tied totals stay tied."""
    distances = points.distances()
    scale = 2.0 ** -int(np.frexp(distances[0].max())[1])
    return np.multiply(distances, scale, out=np.empty(distances.shape, np.float32))
