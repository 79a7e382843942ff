"""The one label-free score that `auto` chooses by and that leaderboards rank by.

It is positive for separated groups, by their borders. Anything else is strata, and scores below 0
by how well refits reproduce it. docs/choice.md has the evidence.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy import ndarray

from harness.algorithms.latent_class import LatentClass
from harness.core.labels import NOISE, cluster_sizes
from harness.geometry.points import Points
from harness.search.borders import Borders, borders

# The least border score of separated groups. Slices of one population seldom reach it.
SEPARATED = 0.1
# A cluster under this share of the rows, or of half the average cluster, needs a gap round it.
SLIVER = 0.05
# What each stratum past two costs, so that a chance lead in reproducibility does not decide.
STRATUM_COST = 0.05
# Finer partitions are not refitted; they count as not reproducible.
MOST_CLASSES = 20
N_REFITS, REFITTED_SHARE = 20, 0.9
# The classes are fitted as auto's candidate is.
CLASSES: dict[str, Any] = {"n_init": 10, "tol": 1e-6}


@dataclass(frozen=True)
class Score:
    """``value`` is NaN without two clusters of more than stray rows."""

    value: float
    borders: Borders
    separated: bool = False


def score(points: Points, labels: ndarray) -> Score:
    found = borders(points, labels)
    if math.isnan(found.score):
        return Score(math.nan, found)
    if is_separated(found):
        return Score(found.score, found, True)
    return Score(strata_score(points, labels), found)


def is_separated(found: Borders) -> bool:
    """Every border is cheaper than a middle cut. A rare group scores little, so gaps do too."""
    clear = found.score >= SEPARATED or (found.score > 0 and all(found.gaps))
    return clear and max(found.leaks) < 1 and not has_sliver(found)


def has_sliver(found: Borders) -> bool:
    least = min(SLIVER, 0.5 / len(found.shares))
    return any(s < least and not gap for s, gap in zip(found.shares, found.gaps, strict=True))


def strata_score(points: Points, labels: ndarray) -> float:
    """Reproducibility − 1, less a little for each stratum past two and 1 for any sliver."""
    k = len(sizes := cluster_sizes(labels))
    sliver = int(sizes.min()) < SLIVER * len(labels) and k <= 0.5 / SLIVER
    return reproducibility(points, labels, k) - 1 - STRATUM_COST * (k - 2) - sliver


def reproducibility(points: Points, labels: ndarray, k: int) -> float:
    """The mean ARI between the labels and k latent classes refitted on random parts of the rows.

    It needs the labels alone, so it is the same measure for every algorithm.
    """
    if k > MOST_CLASSES:
        return 0.0

    def refit() -> ndarray:
        model = LatentClass(k, random_state=0, **CLASSES).fit_points(points)
        return model.refitted_labels(points, N_REFITS, REFITTED_SHARE)

    refits = points.remember(("class refits", k), refit)
    height = labels.max() - NOISE + 1
    cells = (np.arange(N_REFITS)[:, None] * height + labels - NOISE) * k + refits
    tables = np.bincount(cells.ravel(), minlength=N_REFITS * height * k).reshape(-1, height, k)
    both, own, other = (
        (counts * (counts - 1.0)).reshape(N_REFITS, -1).sum(axis=1)
        for counts in (tables, tables.sum(axis=2), tables.sum(axis=1))
    )
    expected = own * other / (len(labels) * (len(labels) - 1))
    return float(np.mean((both - expected) / ((own + other) / 2 - expected)))
