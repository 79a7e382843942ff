"""Ward's linkage by a chain of nearest neighbours, on the clusters' means and without a matrix."""

import numpy as np
from numpy import ndarray

from harness.geometry.kernels.jit import FAR, kernel, leaf
from harness.geometry.kernels.lanes import bits, first_set, lane_count, load, value_in
from harness.geometry.kernels.tiles import EUCLIDEAN, costs_from, padded


@leaf
def _partner(
    means: ndarray, inverse_sizes: ndarray, n: int, own: int, point: ndarray, preferred: int
) -> tuple[int, float]:
    """Which of n clusters raises the sum of squares least by joining ``own``, and by how much.

    ``preferred`` wins a tie, or the chain could go round for ever.
    """
    lanes, best, least = lane_count(means), preferred, FAR
    for f in range(point.size):
        point[f] = means[own // lanes, f, own % lanes]
    for start in range(0, n, lanes):
        divisors = load(inverse_sizes, (start,)) + inverse_sizes[own]
        rises = costs_from(means, start, point, EUCLIDEAN) / divisors
        near = ~bits(rises > least) & ((1 << min(lanes, n - start)) - 1)
        while near:
            lane, near = first_set(near), near & (near - 1)
            other, rise = start + lane, value_in(rises, lane)
            if other != own and (rise < least or (rise == least and other == preferred)):
                best, least = other, rise
    return best, least


@leaf
def _holds(chain: ndarray, length: int, cluster: int) -> bool:
    held = False
    for place in range(length):
        held |= chain[place] == cluster
    return held


@kernel
def merges(means: ndarray, n: int) -> ndarray:
    """For each merge, a row of either side and its height. ``means`` is tiles, and is used up."""
    lanes, n_features = lane_count(means), means.shape[1]
    found, point = np.empty((n - 1, 3)), np.empty(n_features)
    rows, chain = np.empty(padded(means), np.int64), np.empty(n, np.int64)
    inverse_sizes = np.empty(rows.size)
    for i in range(rows.size):
        rows[i], inverse_sizes[i] = i, 1.0
    length = 0
    for left in range(n, 1, -1):
        if not length:
            chain[0], length = 0, 1
        while True:
            a, previous = chain[length - 1], chain[length - 2] if length > 1 else -1
            b, rise = _partner(means, inverse_sizes, left, a, point, previous)
            # Rounding may lead back further. The rises along the chain are then as good as tied.
            if b == previous or _holds(chain, length, b):
                break
            chain[length], length = b, length + 1
        b, length = previous, length - 2
        merge = found[n - left]
        merge[0], merge[1], merge[2] = rows[a], rows[b], np.sqrt(2 * rise)
        # The union takes the lower place, and the last cluster fills the other.
        a, b, last = min(a, b), max(a, b), left - 1
        share = inverse_sizes[a] / (inverse_sizes[a] + inverse_sizes[b])
        for f in range(n_features):
            step = means[b // lanes, f, b % lanes] - means[a // lanes, f, a % lanes]
            means[a // lanes, f, a % lanes] += share * step
            means[b // lanes, f, b % lanes] = means[last // lanes, f, last % lanes]
        inverse_sizes[a] = share * inverse_sizes[b]
        inverse_sizes[b], rows[b] = inverse_sizes[last], rows[last]
        for place in range(length):
            chain[place] = b if chain[place] == last else chain[place]
    return found
