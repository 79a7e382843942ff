"""Distances between rows: all pairs, parts of a matrix of them, and nearest neighbours."""

import numpy as np
from numpy import ndarray

from harness.geometry.kernels.arrays import copy_into, empty, zeros
from harness.geometry.kernels.jit import FAR, inlined, kernel
from harness.geometry.kernels.lanes import bits, first_set, lane_count, load
from harness.geometry.kernels.tiles import (
    FIRST,
    costs_between,
    distances_to,
    padded,
)

# Points that visit each tile together, so that it is fetched once for them all.
GROUP = 8
FEW_NEIGHBOURS, BISECTIONS = 8, 8
ONE = np.uint64(1)  # Unsigned, which spares the check for counting from the end.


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
def _bound(costs: ndarray, n: int, k: int, guess: float) -> float:
    """A cost that the k lowest lie below, and if possible few others. Counting beats inserting."""
    low, high = 0.0, FAR
    for _ in range(BISECTIONS if k > FEW_NEIGHBOURS and n < 200 * k else 0):
        count = 0
        for i in range(n):
            count += costs[i] < guess
        low, high = (guess, high) if count < k else (low, guess)
        if k <= count <= k + k // 3:
            break
        guess = 2 * low if high == FAR else (low + high) / 2
    return high


@inlined
def _lowest(costs: ndarray, n: int, bound: float, found: ndarray, lengths: ndarray) -> float:
    """The places and values of the lowest among the first n costs, ascending. Returns the last."""
    last, held = found.size - 1, 0
    for rank in range(found.size):
        lengths[rank] = FAR  # For a query that lies beyond every bound.
    for start in range(0, n, lane_count(costs)):
        lower = bits(load(costs, (start,)) < bound)
        while lower:
            row, lower = start + first_set(lower), lower & (lower - 1)
            cost = costs[np.uint64(row)]
            if row < n and cost < bound:
                place = np.uint64(held)
                while place and lengths[place - ONE] > cost:
                    lengths[place], found[place] = lengths[place - ONE], found[place - ONE]
                    place -= ONE
                lengths[place], found[place] = cost, row
                if held == last:
                    bound = lengths[last]
                else:
                    held += 1
    return bound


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
    costs, kth = zeros((GROUP, padded(tiles))), 1.0
    for q in range(queries.shape[0]):
        line = costs[0 if distances.size else q % GROUP]
        if distances.size:
            copy_into(distances[q], line)
        elif q % GROUP == 0:
            costs_between(tiles, FIRST, n, queries[q : q + GROUP], manhattan, costs)
        if own:
            line[q] = FAR
        kth = _lowest(line, n, _bound(line, n, k, kth), found[q], lengths[q])
        if not (manhattan or distances.size):
            for place in range(k):
                lengths[q, place] = np.sqrt(lengths[q, place])
    return found, lengths
