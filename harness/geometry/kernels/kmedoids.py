"""k-medoids by eager swaps (FasterPAM; Schubert and Rousseeuw 2021).

The distances are in single precision, since reading them takes most of the time.
"""

from typing import Any

import numpy as np
from numpy import ndarray

from harness.geometry.kernels.arrays import empty
from harness.geometry.kernels.jit import inlined, kernel

SINGLE_FAR = np.float32(1e38)
# A sum in single precision rules a swap out only beyond this multiple of the present total.
SCREEN = 1.0001


@inlined
def _total(lengths: ndarray, fallbacks: ndarray, zero: Any) -> float:
    """The total distance if each row takes the shorter of the two, in the precision of ``zero``."""
    total = zero
    for i in range(lengths.size):
        total += lengths[i] if lengths[i] < fallbacks[i] else fallbacks[i]
    return total


@inlined
def _rank(distances: ndarray, medoids: ndarray, fallbacks: ndarray) -> float:
    """Set line c of ``fallbacks`` to the distances without medoid c. Returns the total with all.

    Its last two lines are for the distances to each row's nearest two medoids.
    """
    k, n, first, second = medoids.size, distances.shape[0], fallbacks[-2], fallbacks[-1]
    for i in range(n):
        first[i] = second[i] = SINGLE_FAR
    for c in range(k):
        lengths = distances[medoids[c]]
        for i in range(n):
            second[i] = min(second[i], max(first[i], lengths[i]))
            first[i] = min(first[i], lengths[i])
    for c in range(k):
        lengths = distances[medoids[c]]
        for i in range(n):
            fallbacks[c, i] = second[i] if lengths[i] == first[i] else first[i]
    return _total(first, first, 0.0)


@inlined
def _among(medoids: ndarray, optima: ndarray) -> bool:
    for optimum in optima:
        shared = 0
        for row in optimum:
            shared += row in medoids
        if shared == medoids.size:
            return True
    return False


@kernel
def improve(
    distances: ndarray, medoids: ndarray, optima: ndarray, max_iter: int
) -> tuple[float, int]:
    """Swap ``medoids`` in place until no swap pays. Returns the total distance and the sweeps.

    Reaching one of the ``optima`` of earlier starts spares the sweep that would confirm it.
    """
    n, k = distances.shape[0], medoids.size
    fallbacks = empty((k + 2, n), np.float32)
    total = _rank(distances, medoids, fallbacks)
    step = since_swap = 0
    while since_swap < n and step < max_iter * n:
        lengths, best, leaving = distances[step % n], total * (1.0 - 1e-12), -1
        for c in range(k):
            if _total(lengths, fallbacks[c], np.float32(0)) < best * SCREEN:
                cost = _total(lengths, fallbacks[c], 0.0)
                if cost < best:
                    best, leaving = cost, c
        since_swap += 1
        if leaving >= 0:
            medoids[leaving] = step % n
            since_swap = n if _among(medoids, optima) else 0
            total = _rank(distances, medoids, fallbacks)
        step += 1
    return total, -(-step // n)
