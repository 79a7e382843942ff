"""One pass over all pairs of rows that yields both the silhouette and Dunn's index."""

import math
from typing import Any

import numpy as np
from numpy import ndarray

from harness.geometry.kernels.arrays import empty, zeros
from harness.geometry.kernels.jit import FAR, inlined, kernel
from harness.geometry.kernels.lanes import filled, lane_count, load, maximum, store, total
from harness.geometry.kernels.tiles import costs_from, padded

# Later rows are visited in windows of about this many values, which stay in the first-level cache.
WINDOW_VALUES = 2048
WIDEST, NARROWEST, LENGTHS = 0, 1, 2


@inlined
def _visit(
    data: Any, i: int, start: int, stop: int, extreme: int, sums: ndarray, work: ndarray
) -> float:
    """Add row i's distances to ``sums[start:stop]``, and note the extreme. Returns their total.

    Gaps are noted with a minus sign, so that both extremes are a maximum.
    """
    X, tiles, manhattan, distances, rows = data
    lanes, sign = lane_count(X), 1.0 if extreme == WIDEST else -1.0
    first, lengths = start // lanes * lanes, work[LENGTHS]
    for j in range(start, stop if distances.size else start):
        lengths[j - first] = distances[np.uint64(rows[i]), np.uint64(rows[j])]
    point, ahead = X[i], stop if distances.size else first
    squared, whole = not (manhattan or distances.size), stop - (stop - start) % lanes
    summed, peaks = filled(X, 0.0), load(work, (extreme, 0))
    # Costs run a few tiles ahead of their roots, which another unit takes meanwhile.
    for at in range(start - 3 * lanes, whole, lanes):
        if ahead < stop:
            store(lengths, (ahead - first,), costs_from(tiles, ahead, point, manhattan))
            ahead += lanes
        if at < start:
            continue
        values = load(lengths, (at - first,))
        values = math.sqrt(values) if squared else values
        store(sums, (at,), load(sums, (at,)) + values)
        summed, peaks = summed + values, maximum(values * sign, peaks)
    store(work, (extreme, 0), peaks)
    rest = total(summed)
    for j in range(whole, stop):
        length = math.sqrt(lengths[j - first]) if squared else lengths[j - first]
        sums[j], rest = sums[j] + length, rest + length
        work[extreme, 0] = max(work[extreme, 0], length * sign)
    return rest


@inlined
def _pass(
    data: Any, edges: ndarray, own: ndarray, other: ndarray, sums: ndarray, work: ndarray
) -> None:
    n, k, to_a, to_b = own.size, edges.size - 1, sums[0], sums[1]
    window = work.shape[1]
    for a in range(k):
        size_a = edges[a + 1] - edges[a]
        for j in range(edges[a], n):
            to_a[j] = 0.0
        for b in range(a, k):
            extreme = WIDEST if a == b else NARROWEST
            for i in range(edges[a], edges[a + 1]):
                to_b[i] = 0.0
            for first in range(edges[b] // window * window, edges[b + 1], window):
                stop = min(first + window, edges[b + 1])
                for i in range(edges[a], min(edges[a + 1], stop - 1)):
                    start = max(first, edges[b], i + 1)
                    to_b[i] += _visit(data, i, start, stop, extreme, to_a, work)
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
    window = max(256, WINDOW_VALUES // X.shape[1] // 32 * 32)
    own, other, work = (
        empty(rows.size),
        empty(rows.size),
        zeros((3, window)),
    )
    for i in range(rows.size):
        other[i] = FAR
    for lane in range(lane_count(X)):
        work[NARROWEST, lane] = -FAR
    data = X, tiles, manhattan, distances, rows
    _pass(data, edges, own, other, zeros((2, padded(tiles))), work)
    gap, diameter = FAR, 0.0
    for lane in range(lane_count(X)):
        gap, diameter = min(gap, -work[NARROWEST, lane]), max(diameter, work[WIDEST, lane])
    return own, other, gap, diameter
