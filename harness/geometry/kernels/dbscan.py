"""DBSCAN (Ester et al. 1996) on a matrix of distances, which every eps and resample shares."""

import numpy as np
from numpy import ndarray

from harness.geometry.kernels.arrays import empty
from harness.geometry.kernels.jit import kernel

NOISE = -1


@kernel
def fit(distances: ndarray, weights: ndarray, eps: float, min_samples: float) -> ndarray:
    """Labels. A border row joins the first cluster to reach it, as in R and scikit-learn.

    A row of weight 0 is absent.
    """
    n = weights.size
    labels, queue, unseen = empty(n, np.int64), empty(n, np.int64), empty(n, np.int64)
    for i in range(n):
        labels[i], unseen[i] = NOISE, weights[i] > 0.0
    cluster = 0
    for origin in range(n):
        queue[0], waiting, grew = origin, unseen[origin], False
        unseen[origin] = 0
        while waiting:
            waiting -= 1
            lengths, mass, unclaimed = distances[queue[waiting]], 0.0, 0.0
            for j in range(n):
                weight = weights[j] * (lengths[j] <= eps)
                mass += weight
                unclaimed += weight * (labels[j] == NOISE)
            if mass < min_samples or unclaimed == 0.0:
                continue
            grew = True
            for j in range(n):
                if (lengths[j] <= eps) & (labels[j] == NOISE) & (weights[j] > 0.0):
                    labels[j], queue[waiting] = cluster, j
                    waiting, unseen[j] = waiting + unseen[j], 0
        cluster += grew
    return labels
