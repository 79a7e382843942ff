"""Distances from one point to many rows, and what is built from them."""

from typing import Any

import numpy as np
from numpy import ndarray

from harness.kernels.jit import FAR, kernel, leaf

# Values for `manhattan`. A literal True or False would compile each callee once more.
EUCLIDEAN, MANHATTAN = np.array([False, True])
# Likewise for `start`.
FIRST: Any = np.int64(0)


@leaf
def _four_features(columns: ndarray, first: int, start: int, stop: int) -> tuple[Any, Any, Any]:
    """Loops take four features a sweep, so that their sums are read and written less often.

    Returns their rows, numbers and weights. Past the last feature, the weight is 0.
    """
    last = columns.shape[0] - 1
    b, c, d = min(first + 1, last), min(first + 2, last), min(first + 3, last)
    rows = (
        columns[first, start:stop], columns[b, start:stop],
        columns[c, start:stop], columns[d, start:stop],
    )  # fmt: skip
    number = columns.dtype.type  # A float64 literal would widen single precision.
    return rows, (first, b, c, d), (number(1), number(b > first), number(c > b), number(d > c))


@leaf
def _coordinates(point: ndarray, features: Any, weights: Any) -> Any:
    a, b, c, d = features
    return point[a], point[b] * weights[1], point[c] * weights[2], point[d] * weights[3]


@leaf
def _cost(rows: Any, i: int, weights: Any, point: Any, manhattan: bool) -> float:
    a, b = rows[0][i] - point[0], rows[1][i] * weights[1] - point[1]
    c, d = rows[2][i] * weights[2] - point[2], rows[3][i] * weights[3] - point[3]
    return abs(a) + abs(b) + abs(c) + abs(d) if manhattan else a * a + b * b + c * c + d * d


@leaf
def costs_to(columns: ndarray, point: ndarray, start: int, manhattan: bool, out: ndarray) -> None:
    """Fill ``out`` with the squared Euclidean, or Manhattan, distances to rows from ``start``."""
    for first in range(0, columns.shape[0], 4):
        rows, features, weights = _four_features(columns, first, start, start + out.size)
        at = _coordinates(point, features, weights)
        for i in range(out.size):
            cost = _cost(rows, i, weights, at, manhattan)
            out[i] = out[i] + cost if first else cost


@leaf
def costs_to_two(
    columns: ndarray,
    p: ndarray,
    q: ndarray,
    start: int,
    manhattan: bool,
    to_p: ndarray,
    to_q: ndarray,
) -> None:
    """``costs_to`` for two points, in little more than the time for one: loading is the cost."""
    for first in range(0, columns.shape[0], 4):
        rows, features, weights = _four_features(columns, first, start, start + to_p.size)
        at_p, at_q = _coordinates(p, features, weights), _coordinates(q, features, weights)
        for i in range(to_p.size):
            cost_p = _cost(rows, i, weights, at_p, manhattan)
            cost_q = _cost(rows, i, weights, at_q, manhattan)
            to_p[i] = to_p[i] + cost_p if first else cost_p
            to_q[i] = to_q[i] + cost_q if first else cost_q


@leaf
def refresh_costs(
    columns: ndarray, centres: ndarray, stale: ndarray, manhattan: bool, costs: ndarray
) -> None:
    """Recompute the rows of ``costs`` whose centres are ``stale``, and clear the marks."""
    waiting = -1
    for c in range(stale.size):
        if stale[c] and waiting < 0:
            waiting = c
        elif stale[c]:
            pair = centres[waiting], centres[c]
            costs_to_two(columns, *pair, FIRST, manhattan, costs[waiting], costs[c])
            waiting = -1
        stale[c] = 0
    if waiting >= 0:
        costs_to(columns, centres[waiting], FIRST, manhattan, costs[waiting])


@leaf
def distances_to(
    columns: ndarray, point: ndarray, start: int, manhattan: bool, out: ndarray
) -> None:
    costs_to(columns, point, start, manhattan, out)
    if not manhattan:
        for i in range(out.size):
            out[i] = np.sqrt(out[i])


@leaf
def weighted_sum(columns: ndarray, weights: ndarray, out: ndarray) -> float:
    """Write the weighted sum of the rows to ``out``, and return the total weight."""
    n_features, n = columns.shape
    in_fours = n_features - n_features % 4
    for f in range(0, in_fours, 4):
        a = b = c = d = 0.0
        for i in range(n):
            a += weights[i] * columns[f, i]
            b += weights[i] * columns[f + 1, i]
            c += weights[i] * columns[f + 2, i]
            d += weights[i] * columns[f + 3, i]
        out[f], out[f + 1], out[f + 2], out[f + 3] = a, b, c, d
    for f in range(in_fours, n_features):
        a = 0.0
        for i in range(n):
            a += weights[i] * columns[f, i]
        out[f] = a
    total = 0.0
    for i in range(n):
        total += weights[i]
    return total


@leaf
def squared_distance(a: ndarray, b: ndarray) -> float:
    total = 0.0
    for f in range(a.size):
        total += (a[f] - b[f]) * (a[f] - b[f])
    return total


@leaf
def copy_into(source: ndarray, target: ndarray) -> None:
    """``target[:] = source``, which compiles many times faster written out."""
    for i in range(source.size):
        target[i] = source[i]


@leaf
def cheapest(costs: ndarray, labels: ndarray, lowest: ndarray) -> float:
    """For each row the cheapest centre in ``costs`` (centres × rows). Returns the total cost."""
    k, n = costs.shape
    for i in range(n):
        labels[i], lowest[i] = 0, costs[0, i]
    for c in range(1, k):
        for i in range(n):
            cost, low = costs[c, i], lowest[i]
            labels[i] = c if cost < low else labels[i]
            lowest[i] = cost if cost < low else low
    total = 0.0
    for i in range(n):
        total += lowest[i]
    return total


@kernel
def pairs(X: ndarray, columns: ndarray, manhattan: bool) -> ndarray:
    """The distance of each pair of rows, in the order of SciPy's ``pdist``."""
    n = X.shape[0]
    out, start = np.empty(n * (n - 1) // 2), 0
    for i in range(n - 1):
        distances_to(columns, X[i], i + 1, manhattan, out[start : start + n - 1 - i])
        start += n - 1 - i
    return out


@kernel
def from_products(products: ndarray) -> ndarray:
    """Turn the rows' inner products into their distances, in place."""
    n = products.shape[0]
    squares = np.empty(n)
    for i in range(n):
        squares[i] = products[i, i]
    for i in range(n):
        for j in range(n):
            scale = squares[i] + squares[j]
            cost = scale - 2.0 * products[i, j]
            products[i, j] = np.sqrt(cost if cost > 1e-14 * scale else 0.0)  # 0 for a copied row.
    return products


@kernel
def submatrix(distances: ndarray, rows: ndarray) -> ndarray:
    out = np.empty((rows.size, rows.size))
    for i in range(rows.size):
        source = distances[rows[i]]
        for j in range(rows.size):
            out[i, j] = source[np.uint64(rows[j])]
    return out


@kernel
def nearest(
    columns: ndarray, queries: ndarray, k: int, manhattan: bool, own_distances: ndarray
) -> tuple[ndarray, ndarray]:
    """The k nearest rows to each query, and their distances, nearest first.

    Unless ``own_distances`` is empty, query i is row i and not its own neighbour, and that matrix
    is read instead of computing. Ties go to the earlier row.
    """
    n = columns.shape[1]
    found = np.zeros((queries.shape[0], k), np.int64)
    lengths = np.empty((queries.shape[0], k))
    costs = np.empty(n)
    for q in range(queries.shape[0]):
        if own_distances.size:
            copy_into(own_distances[q], costs)
            costs[q] = FAR
        else:
            costs_to(columns, queries[q], FIRST, manhattan, costs)
        for place in range(k):
            lengths[q, place] = FAR
        worst = FAR
        for row in range(n):
            if costs[row] < worst:
                place = k - 1
                while place > 0 and lengths[q, place - 1] > costs[row]:
                    lengths[q, place], found[q, place] = lengths[q, place - 1], found[q, place - 1]
                    place -= 1
                lengths[q, place], found[q, place] = costs[row], row
                worst = lengths[q, k - 1]
        if not (manhattan or own_distances.size):
            for place in range(k):
                lengths[q, place] = np.sqrt(lengths[q, place])
    return found, lengths
