"""Fuzzy c-means (Bezdek 1981)."""

from numpy import ndarray

from harness.geometry.kernels.arrays import clear, copy_into, empty, zeros
from harness.geometry.kernels.elementary import exp, log
from harness.geometry.kernels.jit import FAR, inlined, kernel
from harness.geometry.kernels.lanes import filled, lane_count, load, maximum, minimum, store
from harness.geometry.kernels.tiles import (
    CHUNK,
    EUCLIDEAN,
    add_weighted,
    costs_between,
)

# Added to each squared distance, so that a row on a centre belongs to it wholly.
TINY = 1e-150


@inlined
def _raise_to(values: ndarray, n: int, power: float, out: ndarray) -> None:
    """The first n values, which lie between 0 and 1. Most m in use give a whole power."""
    whole = round(power)
    if 1 <= whole <= 10 and abs(power - whole) < 1e-12:
        for i in range(0, n, lane_count(values)):
            raised = base = maximum(load(values, (i,)), filled(values, 1e-30))  # No subnormals.
            for _ in range(whole - 1):
                raised = raised * base
            store(out, (i,), raised)
    else:
        for i in range(n):
            out[i] = exp(power * log(values[i]))


@inlined
def _weigh(weights: ndarray, n: int, m: float, shares: ndarray, work: ndarray) -> float:
    """Turn n rows' costs into the m-th powers of their memberships, which go to ``shares``.

    Returns their part of the objective. Ratios to the nearest centre keep every power within 1.
    """
    k, lowest, total, damping = shares.shape[0], work[0], work[1], work[2]
    for i in range(n):
        lowest[i], total[i] = FAR, 0.0
    for c in range(k):
        for i in range(0, n, lane_count(work)):
            store(lowest, (i,), minimum(load(weights, (c, i)) + TINY, load(lowest, (i,))))
    for c in range(k):
        for i in range(n):
            weights[c, i] = lowest[i] / (weights[c, i] + TINY)
        _raise_to(weights[c], n, 1.0 / (m - 1.0), shares[c])
        for i in range(n):
            total[i] += shares[c, i]
    for i in range(n):
        total[i] = 1.0 / total[i]
    _raise_to(total, n, m - 1.0, damping)
    for c in range(k):
        for i in range(n):
            shares[c, i] *= total[i]
            weights[c, i] *= shares[c, i] * damping[i]
    objective = 0.0
    for i in range(n):
        objective += lowest[i] * damping[i]
    return objective


@kernel
def iterate(
    tiles: ndarray, n: int, centres: ndarray, m: float, max_iter: int, tolerance: float
) -> tuple[ndarray, float, int]:
    """Move ``centres`` in place until no coordinate shifts by ``tolerance``.

    Returns the memberships (centres × rows), the objective and the number of iterations.
    """
    k, n_features = centres.shape
    memberships, sums = empty((k, n)), empty((k, n_features + 1))
    chunk = CHUNK * lane_count(tiles)
    shares, weights, work = (
        empty((k, chunk)),
        empty((k, chunk)),
        zeros((3, chunk)),
    )
    iterations, shift = 0, FAR
    while True:
        last, objective = iterations == max_iter or shift < tolerance, 0.0
        clear(sums)
        for start in range(0, n, chunk):
            stop = min(start + chunk, n)
            costs_between(tiles, start, stop, centres, EUCLIDEAN, weights)
            objective += _weigh(weights, stop - start, m, shares, work)
            for c in range(k if last else 0):
                copy_into(shares[c, : stop - start], memberships[c, start:])
            if not last:
                add_weighted(tiles, start, stop, weights, sums)
        if last:
            return memberships, objective, iterations
        iterations, shift = iterations + 1, 0.0
        for c in range(k):
            for f in range(n_features if sums[c, n_features] > TINY else 0):
                mean = sums[c, f] / sums[c, n_features]
                shift, centres[c, f] = max(shift, abs(mean - centres[c, f])), mean
