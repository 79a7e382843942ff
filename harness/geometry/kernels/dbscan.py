"""DBSCAN (Ester et al. 1996) without neighbour lists, so that a wide eps costs no memory."""

import numpy as np
from numpy import ndarray

from harness.geometry.kernels.jit import kernel
from harness.geometry.kernels.tiles import distances_to, padded

NOISE = -1


@kernel
def fit(
    X: ndarray,
    tiles: ndarray,
    manhattan: bool,
    distances: ndarray,
    windows: ndarray,
    visits: ndarray,
    weights: ndarray,
    eps: float,
    min_samples: float,
) -> ndarray:
    """Labels. A border row joins the first cluster to reach it, as in R and scikit-learn.

    Row i's neighbours lie in rows ``windows[i, 0]`` to ``windows[i, 1]``. Their distances are
    read from ``distances``, or computed if that is empty. Clusters start in the order of
    ``visits``. A row of weight 0 is absent.
    """
    n = weights.size
    labels, queue, unseen = np.empty(n, np.int64), np.empty(n, np.int64), np.empty(n, np.int64)
    buffer = np.empty(padded(tiles))
    for i in range(n):
        labels[i], unseen[i] = NOISE, weights[i] > 0.0
    cluster = 0
    for origin in visits:
        if not unseen[origin]:
            continue
        unseen[origin] = 0
        queue[0], waiting, grew = origin, 1, False
        while waiting:
            waiting -= 1
            row = queue[waiting]
            start, stop = windows[row, 0], windows[row, 1]
            if distances.size:
                lengths = distances[row, start:stop]
            else:
                distances_to(tiles, start, stop, X[row], manhattan, buffer)
                lengths = buffer[start:stop]
            near_weights, near_labels = weights[start:stop], labels[start:stop]
            mass = unclaimed = 0.0
            for j in range(lengths.size):
                weight = near_weights[j] * (lengths[j] <= eps)
                mass += weight
                unclaimed += weight * (near_labels[j] == NOISE)
            if mass < min_samples or unclaimed == 0.0:
                continue
            grew = True
            for j in range(lengths.size):
                if (lengths[j] <= eps) & (near_labels[j] == NOISE) & (near_weights[j] > 0.0):
                    near_labels[j] = cluster
                    if unseen[start + j]:
                        unseen[start + j] = 0
                        queue[waiting] = start + j
                        waiting += 1
        cluster += grew
    return labels
