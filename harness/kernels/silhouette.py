"""One pass over all pairs of rows that yields both the silhouette and Dunn's index."""

import numpy as np
from numpy import ndarray

from harness.kernels.distances import distances_to
from harness.kernels.jit import FAR, kernel, leaf

# Later rows are visited in tiles of about this many values, which stay in the first-level cache.
TILE_VALUES = 4096


@leaf
def _spread(lengths: ndarray, sums: ndarray) -> tuple[float, float, float]:
    """Add ``lengths`` to ``sums``. Returns their total, minimum and maximum."""
    total, low, high = 0.0, FAR, 0.0
    for j in range(lengths.size):
        length = lengths[j]
        sums[j] += length
        total += length
        low = length if length < low else low
        high = length if length > high else high
    return total, low, high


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
    to_a, to_b, lengths = np.empty(n), np.empty(n), np.empty(tile)
    for i in range(n):
        other[i] = FAR
    gap, diameter = FAR, 0.0
    for a in range(k):
        size_a = edges[a + 1] - edges[a]
        for j in range(edges[a], n):
            to_a[j] = 0.0
        for b in range(a, k):
            for i in range(edges[a], edges[a + 1]):
                to_b[i] = 0.0
            for first in range(edges[b], edges[b + 1], tile):
                stop = min(first + tile, edges[b + 1])
                for i in range(edges[a], min(edges[a + 1], stop - 1 if a == b else n)):
                    start = max(first, i + 1)
                    distances_to(columns, X[i], start, manhattan, lengths[: stop - start])
                    total, low, high = _spread(lengths[: stop - start], to_a[start:stop])
                    to_b[i] += total
                    if a == b:
                        diameter = max(diameter, high)
                    else:
                        gap = min(gap, low)
            for i in range(edges[a], edges[a + 1]):
                if a == b:
                    own[i] = (to_a[i] + to_b[i]) / max(size_a - 1, 1)
                else:
                    other[i] = min(other[i], to_b[i] / (edges[b + 1] - edges[b]))
        for j in range(edges[a + 1], n):
            other[j] = min(other[j], to_a[j] / size_a)
    return own, other, gap, diameter
