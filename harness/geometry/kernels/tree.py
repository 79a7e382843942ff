"""Trees over the rows: making and cutting a dendrogram, and the spanning tree of HDBSCAN."""

from typing import Any

import numpy as np
from numpy import ndarray

from harness.geometry.kernels.arrays import copy_into, empty, zeros
from harness.geometry.kernels.jit import FAR, inlined, kernel
from harness.geometry.kernels.lanes import (
    bits,
    filled,
    first_set,
    lane_count,
    load,
    maximum,
    minimum,
    store,
)
from harness.geometry.kernels.tiles import FIRST, distances_to, padded


@kernel
def cut(merges: ndarray, n_clusters: int) -> ndarray:
    """Labels after undoing the last ``n_clusters - 1`` merges of a SciPy linkage matrix."""
    n = merges.shape[0] + 1
    labels = zeros(2 * n - 1, np.int64)
    for step in range(n - 2, -1, -1):
        undone = n - 1 - step
        labels[int(merges[step, 0])] = labels[n + step]
        labels[int(merges[step, 1])] = undone if undone < n_clusters else labels[n + step]
    return labels[:n]


@kernel
def joined(edges: ndarray) -> ndarray:
    """SciPy's linkage matrix, from a row of either side and the height of each merge in turn."""
    n = edges.shape[0] + 1
    merges, parents = empty((n - 1, 4)), zeros(2 * n - 1, np.int64)
    for step in range(n - 1):
        merges[step, 2], merges[step, 3] = edges[step, 2], 0.0
        for side in range(2):
            node = int(edges[step, side])
            while parents[node]:
                above, parents[node] = parents[node], n + step
                node = above
            parents[node], merges[step, side] = n + step, node
            merges[step, 3] += merges[node - n, 3] if node >= n else 1.0
        if merges[step, 0] > merges[step, 1]:
            merges[step, 0], merges[step, 1] = merges[step, 1], merges[step, 0]
    return merges


@inlined
def _reach_from(row: int, lengths: ndarray, own_core: float, state: Any) -> int:
    """Offer each row outside the tree its link to ``row``. Returns the one with the shortest."""
    cores, reaches, sources = state
    lowest, best = FAR, 0
    for start in range(0, cores.size, lane_count(cores)):
        links = maximum(
            maximum(load(lengths, (start,)), filled(cores, own_core)), load(cores, (start,))
        )
        known = load(reaches, (start,))
        store(reaches, (start,), minimum(links, known))
        shorter, lower = bits(links < known), bits(minimum(links, known) < lowest)
        while shorter:
            sources[start + first_set(shorter)], shorter = row, shorter & (shorter - 1)
        while lower:
            other, lower = start + first_set(lower), lower & (lower - 1)
            if reaches[other] < lowest:
                lowest, best = reaches[other], other
    return best


@kernel
def spanning(
    X: ndarray, tiles: ndarray, manhattan: bool, distances: ndarray, core_distances: ndarray
) -> tuple[ndarray, ndarray, ndarray]:
    """Prim's minimum spanning tree under HDBSCAN's mutual reachability: both ends, and lengths.

    The matrix ``distances`` is read if it is not empty. Ties fall as in scikit-learn.
    """
    n, width = X.shape[0], padded(tiles)
    starts, ends, links = empty(n - 1, np.int64), empty(n - 1, np.int64), empty(n - 1)
    cores, reaches, lengths = (
        empty(width),
        empty(width),
        zeros(width),
    )
    sources, row = empty(width, np.int64), FIRST
    for i in range(width):
        cores[i], reaches[i] = core_distances[i] if i < n else FAR, FAR
    for step in range(n - 1):
        cores[row] = reaches[row] = FAR  # It is in the tree now.
        if distances.size:
            copy_into(distances[row], lengths)
        else:
            distances_to(tiles, FIRST, n, X[row], manhattan, lengths)
        row = _reach_from(row, lengths, core_distances[row], (cores, reaches, sources))
        starts[step], ends[step], links[step] = sources[row], row, reaches[row]
    return starts, ends, links
