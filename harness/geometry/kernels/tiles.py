"""Rows in the layout that kernels compute on, and the distances and sums taken from it.

``tiles`` is tiles × features × lanes: tile t holds the rows from ``t * lanes``, each feature side
by side. The last tile is padded with zeros, and an array with a value for each row is as wide.
A cost is a squared Euclidean, or a Manhattan, distance.
"""

import math
from typing import Any

import numpy as np
from numpy import ndarray

from harness.geometry.kernels.arrays import zeros
from harness.geometry.kernels.jit import inlined, kernel
from harness.geometry.kernels.lanes import filled, lane_count, load, minimum, store, total, where

# Values for `manhattan`. A literal True or False would compile each callee once more.
EUCLIDEAN, MANHATTAN = np.array([False, True])
# Likewise for an index.
FIRST: Any = np.int64(0)
# Tiles that several passes visit together, so that they stay in the cache.
CHUNK = 16


@kernel
def tiled(X: ndarray) -> ndarray:
    (n, n_features), lanes = X.shape, lane_count(X)
    tiles = zeros((-(-n // lanes), n_features, lanes), X.dtype)
    for i in range(n):
        for f in range(n_features):
            tiles[i // lanes, f, i % lanes] = X[i, f]
    return tiles


@inlined
def padded(tiles: ndarray) -> int:
    return tiles.shape[0] * lane_count(tiles)


@inlined
def _term(tiles: ndarray, tile: int, point: ndarray, f: int, manhattan: bool) -> Any:
    difference = filled(tiles, point[np.uint64(f)]) - load(tiles, (tile, f, 0))
    return abs(difference) if manhattan else difference * difference


@inlined
def costs_from(tiles: ndarray, start: int, point: ndarray, manhattan: bool) -> Any:
    """The costs from one point to the tile of row ``start``."""
    tile, n_features = start // lane_count(tiles), tiles.shape[1]
    even = odd = filled(tiles, 0.0)  # Two sums, so that neither waits for its last addition.
    for pair in range(n_features >> 1):
        even += _term(tiles, tile, point, 2 * pair, manhattan)
        odd += _term(tiles, tile, point, 2 * pair + 1, manhattan)
    if n_features & 1:
        even += _term(tiles, tile, point, n_features - 1, manhattan)
    return even + odd


@inlined
def tile_costs(
    tiles: ndarray, start: int, points: ndarray, manhattan: bool, out: ndarray, at: int
) -> None:
    """The costs from each point to the tile of row ``start``, into ``out[point, at:]``."""
    for p in range(points.shape[0]):
        store(out, (p, at), costs_from(tiles, start, points[p], manhattan))


@inlined
def costs_between(
    tiles: ndarray, start: int, stop: int, points: ndarray, manhattan: bool, out: ndarray
) -> None:
    """Fill ``out`` with the costs from each point to the rows from ``start``, a tile's first."""
    for at in range(start, stop, lane_count(tiles)):
        tile_costs(tiles, at, points, manhattan, out, at - start)


@inlined
def distances_to(
    tiles: ndarray, start: int, stop: int, point: ndarray, manhattan: bool, out: ndarray
) -> None:
    """Fill at least ``out[start:stop]`` with the distances from one point to those rows."""
    lanes = lane_count(tiles)
    for at in range(start // lanes * lanes, stop, lanes):
        costs = costs_from(tiles, at, point, manhattan)
        store(out, (at,), costs if manhattan else math.sqrt(costs))


@inlined
def to_nearest(costs: ndarray, at: int, owners: ndarray, start: int) -> float:
    """Give the tile of row ``start`` its nearest centres, by ``costs[centre, at:]``.

    Returns the tile's cost. The padding is known by its owner, −1, and keeps it.
    """
    nearest, lowest = filled(costs, 0.0), load(costs, (0, at))
    for c in range(1, costs.shape[0]):
        cost = load(costs, (c, at))
        nearest, lowest = where(cost < lowest, c, nearest), minimum(cost, lowest)
    padding = load(owners, (start,)) < 0
    store(owners, (start,), where(padding, -1, nearest))
    return total(where(padding, 0, lowest))


@inlined
def add_weighted(tiles: ndarray, start: int, stop: int, weights: ndarray, sums: ndarray) -> None:
    """Add to each line of ``sums`` the rows from ``start``, times that line of ``weights``.

    The weights begin at row ``start``, which begins a tile; those past ``stop`` are set to 0. The
    last column sums the weights.
    """
    lanes, last = lane_count(tiles), weights.shape[0] - 1
    first, n_tiles = start // lanes, -((start - stop) // lanes)
    for p in range(last + 1):
        for i in range(stop - start, n_tiles * lanes):
            weights[p, i] = 0.0
    for p in range(0, last + 1, 2):
        q = min(p + 1, last)
        for f in range(tiles.shape[1] + 1):
            a = b = filled(tiles, 0.0)
            for t in range(n_tiles):
                values = load(tiles, (first + t, f, 0)) if f < tiles.shape[1] else filled(tiles, 1)
                a += values * load(weights, (p, t * lanes))
                b += values * load(weights, (q, t * lanes))
            sums[p, f] += total(a)
            sums[q, f] += total(b) * (q - p)


@inlined
def squared_distance(a: ndarray, b: ndarray) -> float:
    cost = a.dtype.type(0)  # A float64 literal would widen single precision.
    for f in range(a.size):
        cost += (a[f] - b[f]) * (a[f] - b[f])
    return cost
