"""Mean shift (Comaniciu and Meer 2002): climb the density from each start, then merge the peaks."""

import numpy as np
from numpy import ndarray

from harness.geometry.kernels.arrays import clear, copy_into, empty
from harness.geometry.kernels.elementary import exp, single_exp
from harness.geometry.kernels.jit import inlined, kernel
from harness.geometry.kernels.lanes import LANE_BYTES, lane_count
from harness.geometry.kernels.tiles import (
    CHUNK,
    EUCLIDEAN,
    add_weighted,
    costs_between,
    squared_distance,
)

# In bandwidths. A climb has arrived when its step is this short (scikit-learn's rule) ...
ARRIVED = 1e-3
# ... or, on the smooth Gaussian density, when it is this near a peak that is already known.
CAPTURED = 0.2
# Points that climb side by side, so that each row is fetched once for them all.
CLIMBERS = 8


@inlined
def _sum_around(
    tiles: ndarray,
    n: int,
    points: ndarray,
    reach: float,
    gaussian: bool,
    weights: ndarray,
    sums: ndarray,
) -> None:
    """The kernel-weighted sum of the rows around each point. ``reach`` is the squared bandwidth."""
    steepness = tiles.dtype.type(-0.5 / reach)
    clear(sums)
    for start in range(0, n, weights.shape[1]):
        size = min(weights.shape[1], n - start)
        costs_between(tiles, start, start + size, points, EUCLIDEAN, weights)
        for p in range(points.shape[0]):
            for i in range(size if gaussian else 0):
                if lane_count(tiles) == LANE_BYTES // 4:
                    weights[p, i] = single_exp(np.float32(weights[p, i] * steepness))
                else:
                    weights[p, i] = exp(max(weights[p, i] * steepness, -500.0))  # No subnormals.
            for i in range(0 if gaussian else size):
                weights[p, i] = 1.0 if weights[p, i] <= reach else 0.0
        add_weighted(tiles, start, start + size, weights[: points.shape[0]], sums)


@inlined
def _first_within(point: ndarray, others: ndarray, reach: float) -> int:
    """The first of ``others`` at a squared distance of at most ``reach``, or their number."""
    for other in range(others.shape[0]):
        cost, row = 0.0, others[other]
        for f in range(0, point.size, 32):  # Most are ruled out early.
            cost += squared_distance(point[f : f + 32], row[f : f + 32])
            if cost > reach:
                break
        if cost <= reach:
            return other
    return others.shape[0]


@kernel
def climb(
    tiles: ndarray, n: int, starts: ndarray, bandwidth: float, gaussian: bool, max_iter: int
) -> tuple[ndarray, ndarray, ndarray, int]:
    """The peaks, their heights, the peak that each start reaches, and the longest climb."""
    (n_starts, n_features), reach = starts.shape, bandwidth * bandwidth
    peaks, heights, reached = (
        empty(starts.shape, starts.dtype),
        empty(n_starts),
        empty(n_starts, np.int64),
    )
    points, sums = (
        empty((CLIMBERS, n_features), starts.dtype),
        empty((CLIMBERS, n_features + 1)),
    )
    origins, steps = empty(CLIMBERS, np.int64), empty(CLIMBERS, np.int64)
    weights = empty((CLIMBERS, CHUNK * lane_count(tiles)), starts.dtype)
    n_peaks = longest = begun = climbing = 0
    while climbing or begun < n_starts:
        while climbing < CLIMBERS and begun < n_starts:
            copy_into(starts[begun], points[climbing])
            origins[climbing], steps[climbing] = begun, 0
            begun, climbing = begun + 1, climbing + 1
        _sum_around(tiles, n, points[:climbing], reach, gaussian, weights, sums)
        stepped, climbing = climbing, 0
        for p in range(stepped):
            point, height, step = points[climbing], sums[p, n_features], 0.0
            for f in range(n_features):
                mean = sums[p, f] / height if height else points[p, f]
                step, point[f] = step + (mean - points[p, f]) ** 2, mean
            origins[climbing], steps[climbing] = origins[p], steps[p] + 1
            longest = max(longest, steps[climbing])
            peak = (
                _first_within(point, peaks[:n_peaks], CAPTURED**2 * reach) if gaussian else n_peaks
            )
            reached[origins[p]] = peak
            if peak < n_peaks:
                continue
            if steps[climbing] < max_iter and step > ARRIVED**2 * reach:
                climbing += 1
            else:
                copy_into(point, peaks[peak])
                heights[peak], n_peaks = height, n_peaks + 1
    return peaks[:n_peaks], heights[:n_peaks], reached, longest


@kernel
def absorb(peaks: ndarray, order: ndarray, bandwidth: float) -> ndarray:
    """For each peak, the first surviving peak in ``order`` within one bandwidth of it."""
    owners, survivors = empty(order.size, np.int64), empty(order.size, np.int64)
    places, n_survivors = empty(peaks.shape), 0
    for peak in order:
        s = _first_within(peaks[peak], places[:n_survivors], bandwidth * bandwidth)
        if s == n_survivors:
            copy_into(peaks[peak], places[s])
            survivors[s], n_survivors = peak, n_survivors + 1
        owners[peak] = survivors[s]
    return owners
