"""The data before any clustering: what is missing, skewed, outlying and correlated."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy import ndarray

from harness.analysis.profiles.moments import Statistics, column_statistics
from harness.preparation import Prepared

# Shapes are judged on a seeded sample of at most so many rows and cells.
SAMPLE_ROWS = 100_000
SAMPLE_CELLS = 10_000_000
DRAWN_COLUMNS = 24
CORRELATED_COLUMNS = 100
MOST_BINS = 32
BOX = ("p5", "q1", "median", "q3", "p95")


@dataclass(frozen=True, eq=False)
class Shape:
    """A histogram and a box from ``low`` to ``high``, round numbers that are no row's own.

    The end bins also hold the values beyond them. ``box`` is in shares of the way along.
    """

    low: float
    high: float
    counts: ndarray
    box: ndarray


@dataclass(frozen=True, eq=False)
class Description:
    """``columns`` has a row for each feature; ``notable`` names the most incomplete or skewed.

    ``shapes`` has each notable column as read and, if it was transformed, as clustered.
    ``missing`` counts all rows; everything else is from ``n_rows`` of them.
    """

    columns: pd.DataFrame
    notable: list[str]
    shapes: dict[str, list[Shape]]
    correlations: pd.DataFrame
    n_rows: int


def round_step(span: float, count: int) -> float:
    """The least of 1, 2 or 5 times a power of ten of which ``count`` cover ``span``."""
    power = 10.0 ** np.floor(np.log10(span / count))
    return float(next(m * power for m in (1, 2, 5, 10) if m * power * count >= span))


def describe(features: pd.DataFrame, prepared: Prepared) -> Description:
    recipe, limit = prepared.recipe, min(SAMPLE_ROWS, SAMPLE_CELLS // features.shape[1])
    rows = np.flatnonzero(prepared.used)[prepared.points.sample_rows(limit, 0)]
    stages = {"": features.iloc[rows][list(recipe.numeric)]}
    if recipe.settings.transform != "none":
        stages["_after"] = pd.DataFrame(recipe.scaled(stages[""]), columns=stages[""].columns)
    found = {end: column_statistics(stage, [np.arange(len(rows))]) for end, stage in stages.items()}
    measures = {
        name + end: found[end][name][0] for end in stages for name in ("skewness", "outliers")
    }
    missing = len(features) - features.count()
    columns = pd.DataFrame(measures, stages[""].columns).reindex(features.columns)
    columns.insert(
        0, "kind", np.where(missing.index.isin(recipe.numeric), "numeric", "categorical")
    )
    columns.insert(1, "missing", missing)
    urgency = np.lexsort((-columns["skewness"].abs().fillna(0), -missing))
    notable = list(features.columns[np.sort(urgency[:DRAWN_COLUMNS])])
    shapes = {
        name: [_shape(stages[end][name].dropna().to_numpy(), found[end], j) for end in stages]
        for j, name in enumerate(recipe.numeric)
        if name in notable and np.isfinite(found[""]["sd"][0, j])
    }
    ranks = stages[""].iloc[:, :CORRELATED_COLUMNS].rank()
    return Description(
        columns.reset_index(names="feature"), notable, shapes, _correlations(ranks), len(rows)
    )


def _correlations(ranks: pd.DataFrame) -> pd.DataFrame:
    """Spearman's, on the rows that have both values. Each column is ranked once, for all pairs."""
    known = ranks.notna().to_numpy(np.float64)
    centred = (ranks - ranks.mean()).fillna(0).to_numpy(np.float64)
    n = np.maximum(known.T @ known, 1)
    sums = centred.T @ known
    squares = np.square(centred).T @ known - sums**2 / n
    scale = np.sqrt(np.where((squares > 1e-6) & (squares.T > 1e-6), squares * squares.T, np.nan))
    return pd.DataFrame(
        (centred.T @ centred - sums * sums.T / n) / scale, ranks.columns, ranks.columns
    )


def _shape(values: ndarray, found: Statistics, j: int) -> Shape:
    low, high, sd = (found[name][0, j] for name in ("p1", "p99", "sd"))
    step = round_step(high - low or sd or abs(high) or 1.0, 8)
    low, high = np.floor(low / step) * step, (np.floor(high / step) + 1) * step
    span = high - low or step
    # Bins of a round width, so that whole numbers fall evenly among them.
    width = round_step(span, MOST_BINS)
    n_bins = int(np.ceil(span / width - 1e-9))
    span = n_bins * width
    bins = ((values - low) / width + 1e-9).clip(0, n_bins - 1).astype(int)
    box = (np.array([found[name][0, j] for name in BOX]) - low) / span
    return Shape(float(low), float(low + span), np.bincount(bins, minlength=n_bins), box)
