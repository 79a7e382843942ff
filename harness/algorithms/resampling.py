"""Refit an algorithm on a bootstrap resample, in the way that its traits ask for."""

import math
from typing import Any

import numpy as np
from numpy import ndarray

from harness.algorithms.fitting import fit
from harness.algorithms.traits import traits_of
from harness.geometry.points import Points

# The neighbours whose scatter a repeat is spread by.
SPREAD_NEIGHBOURS = 10


def fit_resample(
    estimator: Any, points: Points, rng: np.random.Generator
) -> tuple[ndarray, ndarray]:
    """Draw a resample and fit ``estimator`` in place. Returns the rows to score, and labels."""
    n = len(points)
    counts = np.bincount(rng.integers(n, size=n), minlength=n)
    drawn, repeats = np.flatnonzero(counts), traits_of(estimator).repeats
    if repeats == "dropped":
        return drawn, fit(estimator, points.subset(drawn)).labels
    if repeats == "spread":
        copies = _spread(points, np.repeat(drawn, counts[drawn] - 1), rng)
        resample = Points(np.vstack([points.X[drawn], copies]), points.metric)
        return drawn, fit(estimator, resample).labels[: len(drawn)]
    rows = np.repeat(drawn, counts[drawn])
    if hasattr(estimator, "weighted_labels"):
        return rows, estimator.weighted_labels(points, counts)[rows]
    return rows, fit(estimator, points.take(rows)).labels


def _spread(points: Points, rows: ndarray, rng: np.random.Generator) -> ndarray:
    """A normal draw about each of ``rows``, with the scatter of its nearest neighbours."""
    neighbours = points.neighbours(SPREAD_NEIGHBOURS)[0][rows].T
    weights = rng.standard_normal((*neighbours.shape, 1)) / math.sqrt(len(neighbours))
    origins = points.X[rows]
    return origins + sum(
        weight * (points.X[others] - origins)
        for weight, others in zip(weights, neighbours, strict=True)
    )
