"""Mean shift (Comaniciu and Meer 2002): climb the density from each start, then merge the peaks."""

import numpy as np
from numpy import ndarray

from harness.kernels.distances import (
    EUCLIDEAN,
    FIRST,
    copy_into,
    costs_to,
    squared_distance,
    weighted_sum,
)
from harness.kernels.elementary import exp
from harness.kernels.jit import FAR, kernel, leaf

# In bandwidths. A climb has arrived when its step is this short (scikit-learn's rule) ...
ARRIVED = 1e-3
# ... or, on the smooth Gaussian density, when it is this near a peak that is already known.
CAPTURED = 0.2


@leaf
def _weigh(costs: ndarray, bandwidth: float, gaussian: bool) -> None:
    """Turn squared distances into kernel weights."""
    reach = bandwidth * bandwidth
    if gaussian:
        for i in range(costs.size):
            exponent = -0.5 * costs[i] / reach
            costs[i] = exp(exponent if exponent > -500.0 else -500.0)  # Subnormals are slow.
    else:
        for i in range(costs.size):
            costs[i] = 1.0 if costs[i] <= reach else 0.0


@kernel
def climb(
    columns: ndarray, starts: ndarray, bandwidth: float, gaussian: bool, max_iter: int
) -> tuple[ndarray, ndarray, ndarray, int]:
    """The peaks, their heights, the peak that each start reaches, and the longest climb."""
    n_features, n = columns.shape
    peaks, heights = np.empty(starts.shape), np.empty(starts.shape[0])
    reached = np.empty(starts.shape[0], np.int64)
    weights, mean = np.empty(n), np.empty(n_features)
    n_peaks = longest = 0
    for s in range(starts.shape[0]):
        point = peaks[n_peaks]
        copy_into(starts[s], point)
        reached[s], height, step, steps = n_peaks, 0.0, FAR, 0
        while reached[s] == n_peaks and steps < max_iter and step > (ARRIVED * bandwidth) ** 2:
            costs_to(columns, point, FIRST, EUCLIDEAN, weights)
            _weigh(weights, bandwidth, gaussian)
            height = weighted_sum(columns, weights, mean)
            if height == 0.0:
                break
            for f in range(n_features):
                mean[f] /= height
            step, steps = squared_distance(mean, point), steps + 1
            copy_into(mean, point)
            for known in range(n_peaks if gaussian else 0):
                if squared_distance(point, peaks[known]) < (CAPTURED * bandwidth) ** 2:
                    reached[s] = known
                    break
        longest = max(longest, steps)
        if reached[s] == n_peaks:
            heights[n_peaks] = height
            n_peaks += 1
    return peaks[:n_peaks], heights[:n_peaks], reached, longest


@kernel
def absorb(peaks: ndarray, order: ndarray, bandwidth: float) -> ndarray:
    """For each peak, the first surviving peak in ``order`` within one bandwidth of it."""
    owners, survivors = np.empty(order.size, np.int64), np.empty(order.size, np.int64)
    n_survivors = 0
    for peak in order:
        owners[peak] = peak
        for s in range(n_survivors):
            if squared_distance(peaks[peak], peaks[survivors[s]]) <= bandwidth * bandwidth:
                owners[peak] = survivors[s]
                break
        if owners[peak] == peak:
            survivors[n_survivors] = peak
            n_survivors += 1
    return owners
