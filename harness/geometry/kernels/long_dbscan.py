"""DBSCAN on short lists of neighbours, so that a wide eps costs neither memory nor time.

A row whose list is full is crowded, and may have more neighbours. The lists settle nearly
everything; only a link between two crowded rows can be missing from both, and is searched for.
"""

from typing import Any

import numpy as np
from numpy import ndarray

from harness.geometry.kernels.arrays import empty, zeros
from harness.geometry.kernels.boxes import BLOCK, LANES, blocks_within, fill_neighbours, rows_within
from harness.geometry.kernels.dbscan import NOISE
from harness.geometry.kernels.jit import allocating, inlined, kernel
from harness.geometry.kernels.lanes import first_set

NO_ROW, SEVERAL = -1, -2


@inlined
def _root(parents: ndarray, i: int) -> int:
    """``parents`` is a forest of the linked rows. A root holds minus the size of its tree."""
    while parents[i] >= 0:
        if parents[parents[i]] >= 0:
            parents[i] = parents[parents[i]]
        i = parents[i]
    return i


@inlined
def _link(parents: ndarray, i: int, j: int) -> None:
    a, b = _root(parents, i), _root(parents, j)
    if a != b:
        larger, smaller = (a, b) if parents[a] <= parents[b] else (b, a)
        parents[larger], parents[smaller] = parents[larger] + parents[smaller], larger


@inlined
def _link_listed(parents: ndarray, core: ndarray, lists: ndarray, counts: ndarray) -> None:
    for i in range(core.size):
        own = _root(parents, i)
        for place in range(counts[i] * core[i]):
            j = np.uint32(lists[i, place])
            # One test, nearly always false: in a resample, core[j] alone is unpredictable.
            if core[j] * (parents[j] != own) * (j != own):
                _link(parents, i, lists[i, place])
                own = _root(parents, i)


@inlined
def _common_root(parents: ndarray, crowded: ndarray, block: int) -> int:
    common = NO_ROW
    for i in range(block * BLOCK, min(crowded.size, (block + 1) * BLOCK)):
        if crowded[i]:
            if common != NO_ROW and common != _root(parents, i):
                return SEVERAL
            common = _root(parents, i)
    return common


@inlined
def _search_links(space: Any, i: int, parents: ndarray, crowded: ndarray, roots: ndarray) -> None:
    """Link row i to every crowded neighbour. ``roots`` caches each block's common root."""
    for tile in range(space[2].shape[0]):
        blocks = blocks_within(space, i, tile)
        while blocks:
            block, blocks = tile * LANES + first_set(blocks), blocks & (blocks - 1)
            known = roots[block]
            if known == NO_ROW or (known >= 0 and _root(parents, known) == _root(parents, i)):
                continue
            rows = rows_within(space, i, block)
            while rows:
                j, rows = block * BLOCK + first_set(rows), rows & (rows - 1)
                if crowded[j]:
                    _link(parents, i, j)
            if known == SEVERAL:
                roots[block] = _common_root(parents, crowded, block)


@allocating
def _complete(space: Any, parents: ndarray, crowded: ndarray, regions: ndarray) -> None:
    """A missing link has an end outside its region's largest tree, so only those rows search."""
    n = crowded.size
    roots, largest, searched = (
        empty(-(-n // BLOCK), np.int64),
        empty(n, np.int64),
        zeros(n, np.int8),
    )
    for block in range(roots.size):
        roots[block] = SEVERAL
    for i in range(n):
        if crowded[i]:
            largest[regions[i]] = i
    overtaken = True
    while overtaken:
        overtaken = False
        for i in range(n):
            if crowded[i] and not searched[i]:
                own, leading = _root(parents, i), _root(parents, largest[regions[i]])
                if parents[own] < parents[leading]:
                    largest[regions[i]], overtaken = i, True
                elif own != leading:
                    searched[i] = 1
                    _search_links(space, i, parents, crowded, roots)


@inlined
def _reaches(rows: ndarray, count: int, weights: ndarray, min_samples: float) -> bool:
    for place in range(count):
        min_samples -= weights[rows[place]]
        if min_samples <= 0:
            return True
    return False


@inlined
def _first_cluster(rows: ndarray, count: int, core: ndarray, labels: ndarray) -> int:
    first = NOISE
    for place in range(count):
        if core[rows[place]] and (first == NOISE or labels[rows[place]] < first):
            first = labels[rows[place]]
    return first


@kernel
def fit(
    space: Any,
    lists: ndarray,
    counts: ndarray,
    visits: ndarray,
    regions: ndarray,
    weights: ndarray,
    min_samples: float,
) -> ndarray:
    """The labels of ``dbscan.fit``, as if the rows stood in the order of ``visits``.

    Crowded rows that are neighbours must have the same number in ``regions``.
    """
    n, width = lists.shape
    core, crowded, everyone = zeros(n, np.int8), zeros(n, np.int8), empty(n, np.int32)
    parents, labels = empty(n, np.int64), empty(n, np.int64)
    for i in range(n):
        parents[i], labels[i] = -1, NOISE
        if weights[i] > 0:
            core[i] = _reaches(lists[i], counts[i], weights, min_samples)
            if counts[i] == width and not core[i]:
                count = fill_neighbours(space, i, everyone)
                core[i] = _reaches(everyone, count, weights, min_samples)
            crowded[i] = core[i] and counts[i] == width
    _link_listed(parents, core, lists, counts)
    _complete(space, parents, crowded, regions)
    n_clusters = 0
    for i in visits:
        if core[i]:
            root = _root(parents, i)
            if labels[root] == NOISE:
                labels[root], n_clusters = n_clusters, n_clusters + 1
            labels[i] = labels[root]
    for i in range(n):
        if weights[i] > 0 and not core[i]:
            if counts[i] == width:
                count = fill_neighbours(space, i, everyone)
                labels[i] = _first_cluster(everyone, count, core, labels)
            else:
                labels[i] = _first_cluster(lists[i], counts[i], core, labels)
    return labels
