"""k-means by Hartigan's rule, as in R: move a row whenever that lowers the sum of squares.

Its optima are a subset of Lloyd's, it needs fewer sweeps, and it never empties a cluster.
Everything here works in the precision of ``X``. ``owners`` holds the labels in that type too.
"""

from typing import Any

import numpy as np
from numpy import ndarray

from harness.geometry.kernels.arrays import clear, empty
from harness.geometry.kernels.jit import FAR, allocating, inlined, kernel
from harness.geometry.kernels.lanes import (
    bits,
    filled,
    first_set,
    lane_count,
    load,
    minimum,
    store,
    where,
)
from harness.geometry.kernels.seeding import seed_centres
from harness.geometry.kernels.tiles import (
    EUCLIDEAN,
    FIRST,
    costs_between,
    padded,
    squared_distance,
    tile_costs,
    to_nearest,
)

# A start ends when a sweep moves at most one row in this many: for most tables, no row.
SETTLED = 10_000
# What a row's cost to a centre is multiplied by, to give its part of the sum of squares.
JOINING, STAYING = 0, 1


@inlined
def _index(number: float) -> Any:
    """Unsigned, which spares the check for counting from the end."""
    return np.uint64(np.int64(number))


@inlined
def _resize(sizes: ndarray, factors: ndarray, c: int, size: float) -> None:
    sizes[c] = size
    factors[c, JOINING] = size / (size + 1.0)
    factors[c, STAYING] = size / (size - 1.0) if size > 1.0 else 0.0


@inlined
def _set_means(X: ndarray, owners: ndarray, centres: ndarray, sums: ndarray) -> None:
    """Leaves the sizes in the last column of ``sums``. A centre without rows stays where it is."""
    n, n_features = X.shape
    clear(sums)
    for i in range(n):
        c = _index(owners[i])
        sums[c, n_features] += 1.0
        for f in range(n_features):
            sums[c, f] += X[i, f]
    for c in range(centres.shape[0]):
        for f in range(n_features if sums[c, n_features] else 0):
            centres[c, f] = sums[c, f] / sums[c, n_features]


@inlined
def _propose(costs: ndarray, at: int, owners: Any, factors: ndarray) -> Any:
    """The cluster to which each of a tile's rows would add least."""
    targets, least = filled(costs, 0.0), filled(costs, np.finfo(costs.dtype).max)
    for c in range(costs.shape[0]):
        factor = where(owners == c, factors[c, STAYING], filled(costs, factors[c, JOINING]))
        part = load(costs, (c, at)) * factor
        targets, least = where(part < least, c, targets), minimum(part, least)
    return targets


@inlined
def _shifted(costs: Any, to_row: Any, own_cost: float, step: float) -> Any:
    """The costs to a centre that moved ``step`` of the way to a row, by Stewart's theorem."""
    return costs * (1 - step) + (to_row * step + step * (step - 1) * own_cost)


@inlined
def _transfer(X: ndarray, table: ndarray, state: Any, i: int, b: int) -> bool:
    """Move row i to cluster b, if that still pays now that earlier moves have shifted centres."""
    owners, centres, costs, sizes, factors = state
    a, number = _index(owners[i]), X.dtype.type
    row, old, new = X[i], centres[a], centres[b]
    if table.size:
        leaving, entering = costs[a, i], abs(costs[b, i])  # Rounding can take it below 0.
    else:
        leaving, entering = squared_distance(row, old), squared_distance(row, new)
    margin = number(1 - np.finfo(X.dtype).eps ** 0.75)  # Or a tied row would be traded for ever.
    if entering * factors[b, JOINING] >= leaving * factors[a, STAYING] * margin:
        return False
    away, towards = number(1 / (1 - sizes[a])), number(1 / (1 + sizes[b]))
    if table.size:
        for at in range(0, costs.shape[1], lane_count(costs)):
            to_row, to_a, to_b = load(table, (i, at)), load(costs, (a, at)), load(costs, (b, at))
            store(costs, (a, at), _shifted(to_a, to_row, leaving, away))
            store(costs, (b, at), _shifted(to_b, to_row, entering, towards))
    else:
        for f in range(row.size):
            old[f] += (row[f] - old[f]) * away
        for f in range(row.size):
            new[f] += (row[f] - new[f]) * towards
    _resize(sizes, factors, a, sizes[a] - 1.0)
    _resize(sizes, factors, b, sizes[b] + 1.0)
    owners[i] = b
    return True


@inlined
def _tile_at(tiles: ndarray, table: ndarray, start: int, centres: ndarray, costs: ndarray) -> int:
    """Where ``costs`` is up to date for the tile of row ``start``."""
    if table.size:
        return start
    tile_costs(tiles, start, centres, EUCLIDEAN, costs, FIRST)
    return FIRST


@inlined
def _settle(
    X: ndarray, tiles: ndarray, table: ndarray, state: Any, targets: ndarray, max_iter: int
) -> tuple[float, int]:
    owners, centres, costs, _, factors = state
    n, lanes = X.shape[0], lane_count(X)
    sweeps, moved, last_move = 0, n, n
    while moved > n // SETTLED and sweeps < max_iter:
        sweeps, moved = sweeps + 1, 0
        for start in range(0, n, lanes):
            if start > last_move and not moved:
                break
            present = load(owners, (start,))
            at = _tile_at(tiles, table, start, centres, costs)
            proposed = _propose(costs, at, present, factors)
            store(targets, (0,), proposed)
            restless = bits(present > -1) & ~bits(proposed == present)
            while restless:
                lane, restless = first_set(restless), restless & (restless - 1)
                if _transfer(X, table, state, _index(start + lane), _index(targets[lane])):
                    moved, last_move = moved + 1, start
    within = 0.0
    for start in range(0, n, lanes):
        within += to_nearest(costs, _tile_at(tiles, table, start, centres, costs), owners, start)
    return within, sweeps


@allocating
def _descend(
    X: ndarray, tiles: ndarray, table: ndarray, owners: ndarray, centres: ndarray, max_iter: int
) -> tuple[float, int]:
    """Move rows between ``owners`` until they settle. Returns the sum of squares and the sweeps.

    With a ``table`` of the costs between all rows, a move updates every cost without reading a
    feature, and ``centres`` is left behind. Without one, each tile's costs are computed afresh.
    """
    k, n_features = centres.shape
    sums, sizes, factors = (
        empty((k, n_features + 1)),
        empty(k),
        empty((k, 2), X.dtype),
    )
    costs = empty((k, padded(tiles) if table.size else lane_count(X)), X.dtype)
    _set_means(X, owners, centres, sums)
    for c in range(k):
        _resize(sizes, factors, c, sums[c, n_features])
    costs_between(tiles, FIRST, table.shape[0], centres, EUCLIDEAN, costs)
    state = owners, centres, costs, sizes, factors
    return _settle(X, tiles, table, state, empty(lane_count(X), X.dtype), max_iter)


@kernel
def descend(
    X: ndarray, tiles: ndarray, owners: ndarray, centres: ndarray, max_iter: int
) -> tuple[float, int]:
    """From given ``owners``, in place, and without a table."""
    return _descend(X, tiles, X[:0], owners, centres, max_iter)


@kernel
def search(
    X: ndarray, tiles: ndarray, table: ndarray, draws: ndarray, max_iter: int
) -> tuple[ndarray, ndarray, float, int]:
    """Owners, centres, sum of squares and sweeps of the best of ``len(draws)`` starts."""
    best = X[0], X, FAR, 0
    for start in range(draws.shape[0]):
        centres, owners = seed_centres(X, tiles, table, draws[start], EUCLIDEAN)
        within, sweeps = _descend(X, tiles, table, owners, centres, max_iter)
        if within < best[2]:
            best = owners, centres, within, sweeps
    return best
