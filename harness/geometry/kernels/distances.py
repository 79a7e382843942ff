"""Distances between rows: all pairs, parts of a matrix of them, and nearest neighbours."""

import numpy as np
from numpy import ndarray

from harness.geometry.kernels.arrays import empty, zeros
from harness.geometry.kernels.jit import FAR, inlined, kernel
from harness.geometry.kernels.lanes import bits, first_set, lane_count, load
from harness.geometry.kernels.tiles import (
    FIRST,
    copy_into,
    costs_between,
    distances_to,
    padded,
)

# Points that visit each tile together, so that it is fetched once for them all.
GROUP = 8


@kernel
def pairs(X: ndarray, tiles: ndarray, manhattan: bool, out: ndarray) -> ndarray:
    """Fill ``out`` with the distance of each pair of rows, in the order of SciPy's ``pdist``."""
    n = X.shape[0]
    lengths, start = empty(padded(tiles)), 0
    for i in range(n - 1):
        distances_to(tiles, i + 1, n, X[i], manhattan, lengths)
        copy_into(lengths[i + 1 : n], out[start:])
        start += n - 1 - i
    return out


@kernel
def cost_table(points: ndarray, tiles: ndarray, manhattan: bool) -> ndarray:
    """The costs from each point to all rows, padded as the tiles are."""
    table = empty((points.shape[0], padded(tiles)), points.dtype)
    for i in range(0, points.shape[0], GROUP):
        group = points[i : i + GROUP]
        costs_between(tiles, FIRST, padded(tiles), group, manhattan, table[i : i + GROUP])
    return table


@kernel
def from_products(products: ndarray) -> ndarray:
    """Turn the rows' inner products into their distances, in place."""
    n = products.shape[0]
    squares = empty(n)
    for i in range(n):
        squares[i] = products[i, i]
    for i in range(n):
        for j in range(n):
            scale = squares[i] + squares[j]
            cost = scale - 2.0 * products[i, j]
            products[i, j] = np.sqrt(cost if cost > 1e-14 * scale else 0.0)  # 0 for a copied row.
    return products


@kernel
def submatrix(matrix: ndarray, rows: ndarray, columns: ndarray) -> ndarray:
    out = empty((rows.size, columns.size), matrix.dtype)
    for i in range(rows.size):
        source = matrix[rows[i]]
        for j in range(columns.size):
            out[i, j] = source[np.uint64(columns[j])]
    return out


@inlined
def _lowest(costs: ndarray, n: int, found: ndarray, lengths: ndarray) -> None:
    """The places and values of the lowest among the first n costs, ascending."""
    last = found.size - 1
    for place in range(found.size):
        lengths[place] = FAR
    for start in range(0, n, lane_count(costs)):
        lower = bits(load(costs, (start,)) < lengths[last])
        while lower:
            row, lower = start + first_set(lower), lower & (lower - 1)
            if row < n and costs[row] < lengths[last]:
                place = last
                while place > 0 and lengths[place - 1] > costs[row]:
                    lengths[place], found[place] = lengths[place - 1], found[place - 1]
                    place -= 1
                lengths[place], found[place] = costs[row], row


@kernel
def nearest(
    tiles: ndarray, n: int, queries: ndarray, k: int, manhattan: bool, own: bool, distances: ndarray
) -> tuple[ndarray, ndarray]:
    """The k nearest of the n rows to each query, and their distances, nearest first.

    With ``own``, query i is row i and not its own neighbour. The matrix ``distances`` is read if
    it is not empty. Ties go to the earlier row.
    """
    found, lengths = (
        zeros((queries.shape[0], k), np.int64),
        empty((queries.shape[0], k)),
    )
    costs = zeros((GROUP, padded(tiles)))
    for q in range(queries.shape[0]):
        line = costs[0 if distances.size else q % GROUP]
        if distances.size:
            copy_into(distances[q], line)
        elif q % GROUP == 0:
            costs_between(tiles, FIRST, n, queries[q : q + GROUP], manhattan, costs)
        if own:
            line[q] = FAR
        _lowest(line, n, found[q], lengths[q])
        if not (manhattan or distances.size):
            for place in range(k):
                lengths[q, place] = np.sqrt(lengths[q, place])
    return found, lengths
