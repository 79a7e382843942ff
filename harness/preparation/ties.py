"""Undo rounding and copying, whose steps and stacks would pass for gaps and groups."""

import numpy as np
from numpy import ndarray
from scipy.optimize import isotonic_regression
from scipy.special import ndtri

# A column with at most this many values, as a 0-10 scale has, is a code or a score.
LEVELS = 11


def is_coded(values: ndarray) -> bool:
    """Whether the values are a few levels. Most columns show at once that they are not."""
    return all(len(np.unique(part)) <= LEVELS for part in (values[:100], values))


def first_copies(X: ndarray) -> ndarray:
    """For each row, the first row that equals it."""
    whole_rows = np.ascontiguousarray(X).view(f"V{8 * X.shape[1]}").ravel()
    _, first, copy_of = np.unique(whole_rows, return_index=True, return_inverse=True)
    return first[copy_of]


def rows_without_copies(X: ndarray) -> ndarray:
    """Each row's first occurrence, unless the columns are so coarse that rows repeat by chance."""
    first = np.unique(first_copies(X))
    if len(first) < len(X):
        matches = [np.sum((np.unique(x, return_counts=True)[1] / len(X)) ** 2) for x in X.T]
        if len(X) * np.prod(matches) >= 1:
            return np.arange(len(X))
    return first


def untied(values: ndarray, rng: np.random.Generator) -> ndarray:
    """A continuous column in the same order, standardised. ``values`` must vary."""
    n = len(values)
    levels, level, sizes = np.unique(values, return_inverse=True, return_counts=True)
    ends, within = np.cumsum(sizes), rng.random(n)
    if len(levels) <= LEVELS and len(levels) < n:  # Only the order means anything.
        values = ndtri((ends[level] - sizes[level] * within).clip(0.5, n - 0.5) / n)
    elif len(levels) < n:
        edges = np.r_[levels[0], (levels[1:] + levels[:-1]) / 2, levels[-1]]
        values = np.where(sizes[level] > 1, edges[level] + within * np.diff(edges)[level], values)
        # A spike (zeros, a detection limit, a favoured digit) holds more rows than the values
        # beside it. It is spaced out evenly, together with that many more rows on each side.
        excess = sizes - np.maximum(np.r_[0, sizes[:-1]], np.r_[sizes[1:], 0])
        kept = np.ones(n, dtype=bool)
        for i in np.flatnonzero(excess > 1):
            kept[max(1, ends[i] - sizes[i] - excess[i]) : min(n - 1, ends[i] + excess[i])] = False
        order = np.argsort(values, kind="stable")
        values[order] = np.interp(np.arange(n), np.flatnonzero(kept), values[order[kept]])
    return (values - values.mean()) / values.std(ddof=1)


def blurred(X: ndarray, rng: np.random.Generator) -> ndarray:
    """Tied values spread over their rounding step, each column keeping its scale.

    Unlike ``untied``, this keeps the distances between levels, which the algorithms saw.
    """
    spread = X.copy()
    for column in spread.T:
        levels, level, sizes = np.unique(column, return_inverse=True, return_counts=True)
        if 1 < len(levels) < len(column):
            gaps, deviation = np.diff(levels), column.std()
            step = np.minimum(np.r_[gaps[0], gaps], np.r_[gaps, gaps[-1]]) * (sizes > 1)
            column += step[level] * rng.uniform(-0.5, 0.5, len(column))
            column *= deviation / column.std()
    return spread


def normal_quantiles(n: int) -> ndarray:
    return ndtri((np.arange(n) + 0.5) / n)


def unimodal(values: ndarray) -> ndarray:
    """The column's quantiles with its valleys filled in: Grenander's estimate about the mode."""
    values = np.sort(values)
    span, gaps = max(2, len(values) // 10), np.diff(values)
    mode = int(np.argmin(values[span:] - values[:-span])) + span // 2
    rising = isotonic_regression(gaps[:mode], increasing=False).x
    return values[0] + np.cumsum(np.r_[0.0, rising, isotonic_regression(gaps[mode:]).x])
