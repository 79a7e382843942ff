"""Greedy k-means++ (Arthur and Vassilvitskii 2007), shared by the centre-based methods."""

from typing import Any

import numpy as np
from numpy import ndarray

from harness.geometry.kernels.arrays import copy_into, empty
from harness.geometry.kernels.jit import FAR, allocating, inlined, kernel
from harness.geometry.kernels.lanes import filled, lane_count, load, minimum, store, total, where
from harness.geometry.kernels.tiles import FIRST, costs_between, padded


@inlined
def _row_at(weights: ndarray, totals: ndarray, n: int, share: float) -> int:
    """The row at which the running sum of weights passes ``share`` of the whole."""
    mass, tile = share * totals[-1], 0
    for t in range(totals.size - 1):
        tile += totals[t] <= mass
    row = tile * lane_count(weights)
    mass -= totals[tile - 1] if tile else 0.0
    while row < n - 1 and mass >= weights[row]:
        mass -= weights[row]
        row += 1
    return row


@inlined
def _seed(
    X: ndarray, tiles: ndarray, table: ndarray, draws: ndarray, manhattan: bool, work: Any
) -> None:
    centres, owners, lowest, running_totals, chosen, candidates, costs = work
    n, lanes = X.shape[0], lane_count(X)
    for i in range(lowest.size):
        owners[i], lowest[i] = -1, np.finfo(X.dtype).max if i < n else X.dtype.type(0)
    for c in range(draws.shape[0]):
        tried = draws.shape[1] if c else 1
        for t in range(tried):
            chosen[t] = _row_at(lowest, running_totals, n, draws[c, t]) if c else draws[0, 0] * n
        if not table.size:
            for t in range(tried):
                copy_into(X[chosen[t]], candidates[t])
            costs_between(tiles, FIRST, n, candidates[:tried], manhattan, costs)
        best, least = 0, FAR
        for t in range(tried):
            line, remaining = chosen[t] if table.size else t, filled(X, 0.0)
            for at in range(0, n, lanes):
                remaining += minimum(load(costs, (line, at)), load(lowest, (at,)))
            if total(remaining) < least:
                best, least = t, total(remaining)
        copy_into(X[chosen[best]], centres[c])
        line, running = chosen[best] if table.size else best, 0.0
        for at in range(0, n, lanes):
            cost, low = load(costs, (line, at)), load(lowest, (at,))
            # Not a choice of c or the old value: that becomes a masked store, slow on AMD.
            owner = load(owners, (at,))
            store(owners, (at,), owner - (owner - c) * where(cost < low, 1, filled(X, 0)))
            store(lowest, (at,), minimum(cost, low))
            running += total(minimum(cost, low))
            running_totals[at // lanes] = running


@allocating
def seed_centres(
    X: ndarray, tiles: ndarray, table: ndarray, draws: ndarray, manhattan: bool
) -> tuple[ndarray, ndarray]:
    """Rows chosen as centres, and the owners: each row's nearest centre, and −1 for the padding.

    ``draws`` (centres × candidates) is uniform on [0, 1) and the only randomness. ``table`` holds
    the costs between all rows, or is empty.
    """
    (k, n_candidates), n_features, width = draws.shape, X.shape[1], padded(tiles)
    centres, owners = empty((k, n_features), X.dtype), empty(width, X.dtype)
    work = (
        centres, owners, empty(width, X.dtype), empty(tiles.shape[0]),
        empty(n_candidates, np.int64), empty((n_candidates, n_features), X.dtype),
        table if table.size else empty((n_candidates, width), X.dtype),
    )  # fmt: skip
    _seed(X, tiles, table, draws, manhattan, work)
    return centres, owners


@kernel
def start(
    X: ndarray, tiles: ndarray, table: ndarray, draws: ndarray, manhattan: bool
) -> tuple[ndarray, ndarray]:
    """``seed_centres``, for Python to call."""
    return seed_centres(X, tiles, table, draws, manhattan)
