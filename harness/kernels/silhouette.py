"""One pass over all pairs of rows that yields both the silhouette and Dunn's index."""

import numpy as np
from numpy import ndarray

from harness.kernels.distances import costs_to_two
from harness.kernels.jit import FAR, kernel, leaf

# Later rows are visited in tiles of about this many values, which stay in the first-level cache.
TILE_VALUES = 4096


@leaf
def _spread(costs: ndarray, manhattan: bool, sign: float, sums: ndarray, peaks: ndarray) -> float:
    """Add the distances to ``sums``, and raise ``peaks`` to them times ``sign``. Returns the total.

    A running maximum in one variable would not vectorise.
    """
    total = 0.0
    for j in range(sums.size):
        length = costs[j] if manhattan else np.sqrt(costs[j])
        sums[j] += length
        total += length
        peaks[j] = sign * length if sign * length > peaks[j] else peaks[j]
    return total


@kernel
def mean_distances(
    X: ndarray, columns: ndarray, edges: ndarray, manhattan: bool
) -> tuple[ndarray, ndarray, float, float]:
    """Each row's mean distance to its own and its nearest other cluster, in linear memory.

    Rows are sorted by cluster; cluster c is rows ``edges[c]`` to ``edges[c + 1]``. Also returns
    the narrowest gap between clusters and the widest diameter. Each pair is visited once.
    """
    n, k = X.shape[0], edges.size - 1
    tile = max(256, TILE_VALUES // X.shape[1] // 32 * 32)
    own, other = np.empty(n), np.empty(n)
    to_a, to_b, costs = np.empty(n), np.empty(n), np.empty((2, tile))
    for i in range(n):
        other[i] = FAR
    within, between = np.zeros(tile), np.zeros(tile)
    for j in range(tile):
        between[j] = -FAR
    for a in range(k):
        size_a = edges[a + 1] - edges[a]
        for j in range(edges[a], n):
            to_a[j] = 0.0
        for b in range(a, k):
            sign, peaks = (1.0, within) if a == b else (-1.0, between)
            for i in range(edges[a], edges[a + 1]):
                to_b[i] = 0.0
            for first in range(edges[b], edges[b + 1], tile):
                stop = min(first + tile, edges[b + 1])
                last = min(edges[a + 1], stop - 1 if a == b else n)
                for i in range(edges[a], last):
                    # Two rows at a time, from where the first of the two starts.
                    second = (i - edges[a]) % 2
                    shared, start = max(first, i + 1 - second), max(first, i + 1)
                    if not second:
                        even, odd = costs[0, : stop - shared], costs[1, : stop - shared]
                        costs_to_two(columns, X[i], X[i + 1], shared, manhattan, even, odd)
                    own_costs = costs[second, start - shared :]
                    to_b[i] += _spread(own_costs, manhattan, sign, to_a[start:stop], peaks)
            for i in range(edges[a], edges[a + 1]):
                if a == b:
                    own[i] = (to_a[i] + to_b[i]) / max(size_a - 1, 1)
                else:
                    other[i] = min(other[i], to_b[i] / (edges[b + 1] - edges[b]))
        for j in range(edges[a + 1], n):
            other[j] = min(other[j], to_a[j] / size_a)
    gap, diameter = FAR, 0.0
    for j in range(tile):
        gap, diameter = min(gap, -between[j]), max(diameter, within[j])
    return own, other, gap, diameter
