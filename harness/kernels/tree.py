"""Cutting a dendrogram."""

import numpy as np
from numpy import ndarray

from harness.kernels.jit import kernel


@kernel
def cut(merges: ndarray, n_clusters: int) -> ndarray:
    """Labels after undoing the last ``n_clusters - 1`` merges of a SciPy linkage matrix."""
    n = merges.shape[0] + 1
    labels = np.zeros(2 * n - 1, np.int64)
    for step in range(n - 2, -1, -1):
        undone = n - 1 - step
        labels[int(merges[step, 0])] = labels[n + step]
        labels[int(merges[step, 1])] = undone if undone < n_clusters else labels[n + step]
    return labels[:n]
