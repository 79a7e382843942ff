"""Distances from one point to many rows, and what is built from them."""

import numpy as np
from numpy import ndarray

from harness.kernels.jit import FAR, kernel, leaf

# Values for `manhattan`. A literal True or False would compile each callee once more.
EUCLIDEAN, MANHATTAN = np.array([False, True])


@leaf
def costs_to(columns: ndarray, point: ndarray, start: int, manhattan: bool, out: ndarray) -> None:
    """Fill ``out`` with the squared Euclidean, or Manhattan, distances to rows from ``start``."""
    n_features, n = columns.shape[0], out.size
    stop = start + n
    for i in range(n):
        out[i] = 0.0
    # Four features a sweep: `out` is then read and written a quarter as often.
    in_fours = n_features - n_features % 4
    for f in range(0, in_fours, 4):
        a, b = columns[f, start:stop], columns[f + 1, start:stop]
        c, d = columns[f + 2, start:stop], columns[f + 3, start:stop]
        pa, pb, pc, pd = point[f], point[f + 1], point[f + 2], point[f + 3]
        if manhattan:
            for i in range(n):
                out[i] += abs(a[i] - pa) + abs(b[i] - pb) + abs(c[i] - pc) + abs(d[i] - pd)
        else:
            for i in range(n):
                da, db, dc, dd = a[i] - pa, b[i] - pb, c[i] - pc, d[i] - pd
                out[i] += da * da + db * db + dc * dc + dd * dd
    for f in range(in_fours, n_features):
        a, pa = columns[f, start:stop], point[f]
        for i in range(n):
            gap = a[i] - pa
            out[i] += abs(gap) if manhattan else gap * gap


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
def matrix(X: ndarray, columns: ndarray, manhattan: bool) -> ndarray:
    """All distances, exactly symmetric."""
    n = X.shape[0]
    out = np.zeros((n, n))
    for i in range(n):
        distances_to(columns, X[i], i + 1, manhattan, out[i, i + 1 :])
    for block in range(0, n, 16):  # Mirrored in strips that stay in the cache.
        for j in range(block + 1, n):
            for i in range(block, min(block + 16, j)):
                out[j, i] = out[i, j]
    return out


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
    columns: ndarray, queries: ndarray, k: int, manhattan: bool, skip_own: bool
) -> tuple[ndarray, ndarray]:
    """The k nearest rows to each query, and their distances, nearest first.

    With ``skip_own``, query i is row i and not its own neighbour. Ties go to the earlier row.
    """
    n = columns.shape[1]
    found = np.zeros((queries.shape[0], k), np.int64)
    lengths = np.empty((queries.shape[0], k))
    costs = np.empty(n)
    for q in range(queries.shape[0]):
        costs_to(columns, queries[q], 0, manhattan, costs)
        if skip_own:
            costs[q] = FAR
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
        if not manhattan:
            for place in range(k):
                lengths[q, place] = np.sqrt(lengths[q, place])
    return found, lengths
