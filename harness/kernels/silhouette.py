"""One pass over all pairs of rows that yields both the silhouette and Dunn's index."""

import math
from typing import Any

import numpy as np
from numpy import ndarray

from harness.kernels.jit import FAR, kernel, leaf
from harness.kernels.lanes import filled, lane_count, load, maximum, minimum, store, total, where
from harness.kernels.tiles import costs_from, padded

# Later rows are visited in windows of about this many values, which stay in the first-level cache.
WINDOW_VALUES = 2048
WIDEST, NARROWEST, GATHERED, PLACES = 0, 1, 2, 3


@leaf
def _visit(
    data: Any, i: int, start: int, stop: int, within: bool, sums: ndarray, work: ndarray
) -> float:
    """Add row i's distances to ``sums[start:stop]``, and note the extreme. Returns their total."""
    X, tiles, manhattan, distances, rows = data
    lanes, summed = lane_count(X), filled(X, 0.0)
    extreme = load(work, (WIDEST if within else NARROWEST, 0))
    for at in range(start // lanes * lanes, stop, lanes):
        if distances.size:
            for lane in range(min(lanes, stop - at)):
                work[GATHERED, lane] = distances[np.uint64(rows[i]), np.uint64(rows[at + lane])]
            lengths = load(work, (GATHERED, 0))
        else:
            costs = costs_from(tiles, at, X[i], manhattan)
            lengths = costs if manhattan else math.sqrt(costs)
        candidates = lengths
        if at < start or at + lanes > stop:
            inside = abs(load(work, (PLACES, 0)) - (0.5 * (start + stop - 1) - at)) < 0.5 * (
                stop - start
            )
            lengths, candidates = where(inside, lengths, 0), where(inside, lengths, extreme)
        extreme = maximum(candidates, extreme) if within else minimum(candidates, extreme)
        store(sums, (at,), load(sums, (at,)) + lengths)
        summed += lengths
    store(work, (WIDEST if within else NARROWEST, 0), extreme)
    return total(summed)


@leaf
def _pass(
    data: Any, edges: ndarray, own: ndarray, other: ndarray, sums: ndarray, work: ndarray
) -> None:
    (n, n_features), k, to_a, to_b = data[0].shape, edges.size - 1, sums[0], sums[1]
    window = max(256, WINDOW_VALUES // n_features // 32 * 32)
    for a in range(k):
        size_a = edges[a + 1] - edges[a]
        for j in range(edges[a], n):
            to_a[j] = 0.0
        for b in range(a, k):
            for i in range(edges[a], edges[a + 1]):
                to_b[i] = 0.0
            for first in range(edges[b] // window * window, edges[b + 1], window):
                stop = min(first + window, edges[b + 1])
                for i in range(edges[a], min(edges[a + 1], stop - 1)):
                    to_b[i] += _visit(
                        data, i, max(first, edges[b], i + 1), stop, a == b, to_a, work
                    )
            for i in range(edges[a], edges[a + 1]):
                if a == b:
                    own[i] = (to_a[i] + to_b[i]) / max(size_a - 1, 1)
                else:
                    other[i] = min(other[i], to_b[i] / (edges[b + 1] - edges[b]))
        for j in range(edges[a + 1], n):
            other[j] = min(other[j], to_a[j] / size_a)


@kernel
def mean_distances(
    X: ndarray, tiles: ndarray, manhattan: bool, distances: ndarray, rows: ndarray, edges: ndarray
) -> tuple[ndarray, ndarray, float, float]:
    """Each row's mean distance to its own and its nearest other cluster, in linear memory.

    Rows are sorted by cluster; cluster c is rows ``edges[c]`` to ``edges[c + 1]``. Also returns
    the narrowest gap between clusters and the widest diameter. Each pair is visited once. Unless
    the matrix ``distances`` is empty, it is read at ``rows`` instead of computing.
    """
    own, other, work = np.empty(rows.size), np.empty(rows.size), np.zeros((4, lane_count(X)))
    for i in range(rows.size):
        other[i] = FAR
    for lane in range(lane_count(X)):
        work[NARROWEST, lane], work[PLACES, lane] = FAR, lane
    data = X, tiles, manhattan, distances, rows
    _pass(data, edges, own, other, np.zeros((2, padded(tiles))), work)
    gap, diameter = FAR, 0.0
    for lane in range(lane_count(X)):
        gap, diameter = min(gap, work[NARROWEST, lane]), max(diameter, work[WIDEST, lane])
    return own, other, gap, diameter
