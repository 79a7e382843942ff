"""Mean shift."""

import numpy as np
from numpy import ndarray
from numpy.typing import ArrayLike

from harness.algorithms.base import Clusterer
from harness.algorithms.traits import Traits
from harness.core.checks import require_above, require_choice, require_count
from harness.core.citation import Citation
from harness.core.labels import number_by_size
from harness.geometry import kernels
from harness.geometry.points import MATRIX_ROWS, Points, TiledRows

# The distance quantile that sets the bandwidth when none is given.
DEFAULT_QUANTILE = {"gaussian": 0.02, "flat": 0.3}
# Across this many bandwidths, single precision rounds by under a hundredth of the last step.
SINGLE_REACH = 100

Climbs = tuple[ndarray, ndarray, ndarray, int]


class MeanShift(Clusterer):
    """Clusters are the peaks of a kernel density estimate. Quadratic time, linear memory.

    Parameters
    ----------
    bandwidth : float, optional
        The Gaussian kernel's standard deviation, or the flat one's radius; peaks within it merge.
        By default, the 2% or the 30% quantile of the distances between rows, respectively.
    kernel : {"gaussian", "flat"}, default="gaussian"
        With ``gaussian``, a row belongs to the peak that it climbs to, as in R's meanShiftR. With
        ``flat``, it belongs to the nearest peak, as in scikit-learn.
    max_iter : int, default=300
        The most steps of one climb.

    Attributes
    ----------
    labels_ : ndarray of shape (n_rows,)
        Clusters, numbered by falling size.
    cluster_centers_ : ndarray of shape (n_clusters, n_features)
        The peaks.
    bandwidth_ : float
        The bandwidth that was used.
    n_iter_ : int
        The steps of the longest climb.
    """

    traits = Traits(
        "mean shift",
        Citation(
            "Comaniciu and Meer 2002",
            "Comaniciu D, Meer P. Mean shift: a robust approach toward feature space analysis. "
            "IEEE Trans Pattern Anal Mach Intell 2002;24:603–619.",
        ),
        euclidean_only=True,
        size_dependent=("bandwidth",),
    )

    def __init__(
        self, bandwidth: float | None = None, *, kernel: str = "gaussian", max_iter: int = 300
    ) -> None:
        self.bandwidth = bandwidth
        self.kernel = kernel
        self.max_iter = max_iter

    def check_params(self) -> None:
        if self.bandwidth is not None:
            require_above("bandwidth", self.bandwidth)
        require_choice("kernel", self.kernel, tuple(DEFAULT_QUANTILE))
        require_count("max_iter", self.max_iter)

    def _fit(self, points: Points) -> None:
        self.bandwidth_ = float(self.bandwidth or self._default_bandwidth(points))
        self._columns = points.columns  # A copy, which all trials share.
        peaks, heights, reached, self.n_iter_ = self._climb_from_each(points)
        # Equal heights are common under the flat kernel; position breaks the tie, not row order.
        tallest_first = np.lexsort((*peaks.T[:3][::-1], heights))[::-1].copy()
        owners = kernels.mean_shift.absorb(peaks, tallest_first, self.bandwidth_)
        survivors, clusters = np.unique(owners, return_inverse=True)
        if self.kernel == "flat":
            labels = Points(peaks[survivors]).nearest_to(points.X)[0][:, 0]
        else:
            labels = clusters[reached]
        self.labels_, order = number_by_size(labels)
        self.cluster_centers_ = peaks[survivors[order]]

    def _default_bandwidth(self, points: Points) -> float:
        sample = Points(points.sample(MATRIX_ROWS, seed=0).X)
        return sample.distance_quantile(DEFAULT_QUANTILE[self.kernel])

    def _climb_from_each(self, points: Points) -> Climbs:
        """In single precision, twice as fast, where its rounding is lost in the last step."""
        if (
            self.kernel == "flat"
            or np.ptp(points.columns, axis=1).max() > SINGLE_REACH * self.bandwidth_
        ):
            return self._climb(points.tiles, len(points), points.X, self.bandwidth_)
        origin = points.X.mean(axis=0)
        starts, tiles, _ = TiledRows.of(((points.X - origin) / self.bandwidth_).astype(np.float32))
        peaks, heights, reached, steps = self._climb(tiles, len(points), starts, 1.0)
        return origin + self.bandwidth_ * peaks.astype(float), heights, reached, steps

    def _climb(self, tiles: ndarray, n: int, starts: ndarray, bandwidth: float) -> Climbs:
        gaussian = self.kernel == "gaussian"
        return kernels.mean_shift.climb(tiles, n, starts, bandwidth, gaussian, int(self.max_iter))

    def predict(self, X: ArrayLike) -> ndarray:
        """The cluster of the peak that each row climbs to or, if flat, lies nearest to."""
        ends = Points(self._new_rows(X)).X
        if self.kernel == "gaussian":
            rows = Points(self._columns.T)
            peaks, _, reached, _ = self._climb(rows.tiles, len(rows), ends, self.bandwidth_)
            ends = peaks[reached]
        return Points(self.cluster_centers_).nearest_to(ends)[0][:, 0]
