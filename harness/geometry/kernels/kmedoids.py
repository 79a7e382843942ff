"""k-medoids by eager swaps (FasterPAM; Schubert and Rousseeuw 2021) on a distance matrix."""

import numpy as np
from numpy import ndarray

from harness.geometry.kernels.jit import FAR, kernel, leaf


@leaf
def _rank(
    distances: ndarray, medoids: ndarray, labels: ndarray, first: ndarray, second: ndarray
) -> float:
    """Each row's nearest medoid, the distances to its nearest two, and the total cost."""
    for i in range(labels.size):
        first[i] = second[i] = FAR
    for c in range(medoids.size):
        lengths = distances[medoids[c]]
        for i in range(labels.size):
            length, low = lengths[i], first[i]
            labels[i] = c if length < low else labels[i]
            runner_up = low if length < low else length
            second[i] = runner_up if runner_up < second[i] else second[i]
            first[i] = length if length < low else low
    total = 0.0
    for i in range(labels.size):
        total += first[i]
    return total


@kernel
def improve(distances: ndarray, medoids: ndarray, max_iter: int) -> tuple[ndarray, float, int]:
    """Swap ``medoids`` in place until no swap pays. Returns labels, total distance and sweeps."""
    n, k = distances.shape[0], medoids.size
    labels, first, second = np.zeros(n, np.int64), np.empty(n), np.empty(n)
    total = _rank(distances, medoids, labels, first, second)
    step = since_swap = 0
    while since_swap < n and step < max_iter * n:
        lengths = distances[step % n]
        best, leaving = total * (1.0 - 1e-12), -1
        for c in range(k):
            cost = 0.0
            for i in range(n):
                fallback = second[i] if labels[i] == c else first[i]
                cost += lengths[i] if lengths[i] < fallback else fallback
            if cost < best:
                best, leaving = cost, c
        since_swap += 1
        if leaving >= 0:
            medoids[leaving], since_swap = step % n, 0
            total = _rank(distances, medoids, labels, first, second)
        step += 1
    return labels, total, -(-step // n)
