"""The passes over the rows that internal scores share. Noise rows are left out."""

import math
from dataclasses import dataclass

import numpy as np
from numpy import ndarray

from harness.core.labels import NOISE, cluster_sizes
from harness.geometry import kernels
from harness.geometry.points import Points


@dataclass(frozen=True, eq=False)
class Separation:
    """What one pass over the pairs of rows gives. ``widths`` is NaN for noise."""

    widths: ndarray
    gap: float = math.nan
    diameter: float = math.nan

    @property
    def silhouette(self) -> float:
        defined = self.widths[~np.isnan(self.widths)]
        return float(defined.mean()) if defined.size else math.nan

    @property
    def dunn(self) -> float:
        return self.gap / self.diameter if self.diameter > 0 else math.nan


def separation(points: Points, labels: ndarray) -> Separation:
    """``labels`` run from 0 without gaps. Quadratic time; a wide table uses its shared matrix."""
    sizes = cluster_sizes(labels)
    widths = np.full(len(labels), np.nan)
    if not 2 <= len(sizes) < sizes.sum():
        return Separation(widths)
    rows = np.argsort(labels, kind="stable")[len(labels) - sizes.sum() :]
    ordered, edges = Points(points.X[rows]), np.concatenate([[0], np.cumsum(sizes)])
    own, other, gap, diameter = kernels.silhouette.mean_distances(
        ordered.X, ordered.tiles, points.manhattan, points.stored_distances(), rows, edges
    )
    scale = np.maximum(own, other)
    defined = (scale > 0) & (sizes[labels[rows]] > 1)
    widths[rows] = np.divide(other - own, scale, out=np.zeros(len(rows)), where=defined)
    return Separation(widths, gap, diameter)


def sums_of_squares(points: Points, labels: ndarray) -> tuple[float, float]:
    """Within and between clusters."""
    clustered = labels != NOISE
    members, sizes = labels[clustered], cluster_sizes(labels)
    within = between = 0.0
    for column in points.columns:
        values = column[clustered] - column[clustered][0]  # Exact for identical rows.
        means = np.bincount(members, values) / sizes
        within += float(np.square(values - means[members]).sum())
        between += float(sizes @ np.square(means - values.mean()))
    return within, between
