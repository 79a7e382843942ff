"""Find the rows within a radius, passing over each block of rows whose box lies beyond it.

A ``space`` is the rows, their tiles, the tiles of the boxes' lower and upper corners, whether
distances are Manhattan, and the radius as a cost.
"""

from typing import Any

import numpy as np
from numpy import ndarray

from harness.geometry.kernels.arrays import empty
from harness.geometry.kernels.jit import inlined, kernel
from harness.geometry.kernels.lanes import LANE_BYTES, bits, filled, first_set, load, maximum
from harness.geometry.kernels.tiles import costs_from

LANES = LANE_BYTES // 8
BLOCK = 4 * LANES


@inlined
def blocks_within(space: Any, i: int, tile: int) -> int:
    """A bit for each box of this tile of boxes that may hold a neighbour of row i."""
    X, _, lows, highs, manhattan, reach = space
    costs = zero = filled(X, 0.0)
    for f in range(X.shape[1]):
        below, above = load(lows, (tile, f, 0)) - X[i, f], load(highs, (tile, f, 0)) - X[i, f]
        gap = maximum(maximum(below, zero - above), zero)
        costs += gap if manhattan else gap * gap
    n_left = -(-X.shape[0] // BLOCK) - tile * LANES
    return ~bits(costs > reach * (1 + 1e-9)) & ((1 << min(LANES, n_left)) - 1)


@inlined
def rows_within(space: Any, i: int, block: int) -> int:
    """A bit for each neighbour of row i in this block."""
    X, tiles, _, _, manhattan, reach = space
    n, found = X.shape[0], 0
    for start in range(block * BLOCK, min(n, (block + 1) * BLOCK), LANES):
        near = ~bits(costs_from(tiles, start, X[i], manhattan) > reach)
        found |= (near & ((1 << min(LANES, n - start)) - 1)) << (start % BLOCK)
    return found


@inlined
def fill_neighbours(space: Any, i: int, out: ndarray) -> int:
    """Row i's neighbours, itself included, until ``out`` is full. Returns their number."""
    n_tiles, count = space[2].shape[0], 0
    for step in range(n_tiles):
        tile = (i // (BLOCK * LANES) + step) % n_tiles  # The nearest boxes are likely its own.
        blocks = blocks_within(space, i, tile)
        while blocks:
            block, blocks = tile * LANES + first_set(blocks), blocks & (blocks - 1)
            rows = rows_within(space, i, block)
            while rows:
                out[count], rows = block * BLOCK + first_set(rows), rows & (rows - 1)
                count += 1
                if count == out.size:
                    return count
    return count


@kernel
def neighbour_lists(space: Any, width: int) -> tuple[ndarray, ndarray]:
    """Up to ``width`` neighbours of each row, in no order, and how many each list holds."""
    n = space[0].shape[0]
    lists, counts = empty((n, width), np.int32), empty(n, np.int64)
    for i in range(n):
        counts[i] = fill_neighbours(space, i, lists[i])
    return lists, counts
