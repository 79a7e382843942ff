"""Ward's linkage by a chain of nearest neighbours, on the clusters' means and without a matrix."""

import numpy as np
from numpy import ndarray

from harness.geometry.kernels.arrays import empty
from harness.geometry.kernels.jit import FAR, inlined, kernel
from harness.geometry.kernels.lanes import (
    bits,
    filled,
    first_set,
    lane_count,
    load,
    minimum,
    smallest,
    store,
)
from harness.geometry.kernels.tiles import EUCLIDEAN, costs_from, padded

# Lines of work, each with a value for every cluster. A barred one cannot be chosen.
INVERSE_SIZES, BARRED, RISES = 0, 1, 2


@inlined
def _partner(
    means: ndarray, work: ndarray, n: int, own: int, point: ndarray, preferred: int
) -> tuple[int, float]:
    """Which of n clusters raises the sum of squares least by joining ``own``, and by how much.

    ``preferred`` wins a tie, or the chain could go round for ever.
    """
    lanes, lowest = lane_count(means), filled(means, FAR)
    for f in range(point.size):
        point[f] = means[own // lanes, f, own % lanes]
    work[BARRED, own] = FAR
    for start in range(0, n, lanes):
        divisors = load(work, (INVERSE_SIZES, start)) + work[INVERSE_SIZES, own]
        rises = costs_from(means, start, point, EUCLIDEAN) / divisors + load(work, (BARRED, start))
        store(work, (RISES, start), rises)
        lowest = minimum(rises, lowest)
    work[BARRED, own], least, start = 0.0, smallest(lowest), 0
    if preferred >= 0 and work[RISES, preferred] == least:
        return preferred, least
    while not bits(load(work, (RISES, start)) == least):
        start += lanes
    return start + first_set(bits(load(work, (RISES, start)) == least)), least


@inlined
def _holds(chain: ndarray, length: int, cluster: int) -> bool:
    held = False
    for place in range(length):
        held |= chain[place] == cluster
    return held


@kernel
def merges(means: ndarray, n: int) -> ndarray:
    """For each merge, a row of either side and its height. ``means`` is tiles, and is used up."""
    lanes, n_features = lane_count(means), means.shape[1]
    found, point = empty((n - 1, 3)), empty(n_features)
    rows, chain = empty(padded(means), np.int64), empty(n, np.int64)
    work = empty((3, rows.size))
    inverse_sizes = work[INVERSE_SIZES]
    for i in range(rows.size):
        rows[i], inverse_sizes[i], work[BARRED, i] = i, 1.0, 0.0 if i < n else FAR
    length = 0
    for left in range(n, 1, -1):
        if not length:
            chain[0], length = 0, 1
        while True:
            a, previous = chain[length - 1], chain[length - 2] if length > 1 else -1
            b, rise = _partner(means, work, left, a, point, previous)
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
        inverse_sizes[b], rows[b], work[BARRED, last] = inverse_sizes[last], rows[last], FAR
        for place in range(length):
            chain[place] = b if chain[place] == last else chain[place]
    return found
