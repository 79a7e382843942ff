"""The data before any clustering: what is missing, skewed, outlying and correlated."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy import ndarray

from harness.analysis.profiles.disclosure import LEAST_ROWS
from harness.preparation import Prepared

# Shapes are judged on a seeded sample of at most so many rows and cells.
SAMPLE_ROWS = 100_000
SAMPLE_CELLS = 10_000_000
DRAWN_COLUMNS = 24
CORRELATED_COLUMNS = 100
MOST_BINS = 32
# Each pair with a missing value is ranked anew, so correlations take at most so many cells.
CORRELATED_CELLS = 200_000
BOX = (0.05, 0.25, 0.5, 0.75, 0.95)
FENCE = 1.5
# Beyond this skewness a column is better summed up by its median than by its mean.
SKEWED = 1.0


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
    ``missing`` counts all rows; correlations are from ``n_correlated_rows`` of them, and
    everything else from ``n_rows``.
    """

    columns: pd.DataFrame
    notable: list[str]
    shapes: dict[str, list[Shape]]
    correlations: pd.DataFrame
    n_rows: int
    n_correlated_rows: int


def column_summary(table: pd.DataFrame) -> dict[str, ndarray]:
    """Of each column's known values. All but ``n`` are NaN if those are few.

    ``skewness`` is the moment coefficient g1, and ``outliers`` counts values beyond Tukey's fences.
    """
    table = pd.DataFrame(table.to_numpy(float))  # One block, so that each step is one call.
    n = table.count().to_numpy()
    q1, median, q3 = table.quantile([0.25, 0.5, 0.75]).to_numpy()
    reach = FENCE * (q3 - q1)
    # About the median, so that a constant column has no spread from rounding error.
    centred = table - median
    sd = centred.std().to_numpy()
    found = {
        "mean": median + centred.mean().to_numpy(),
        **{"sd": sd, "median": median, "q1": q1, "q3": q3},
        "skewness": (centred / sd).skew() * (n - 2) / np.sqrt(np.maximum(n * (n - 1), 1)),
        "outliers": ((table < q1 - reach) | (table > q3 + reach)).sum(),
        "n_off_median": (centred.abs() > 0).sum(),
    }
    return {"n": n} | {name: np.where(n >= LEAST_ROWS, v, np.nan) for name, v in found.items()}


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
    found = {end: column_summary(stage) for end, stage in stages.items()}
    measures = {name + end: found[end][name] for end in stages for name in ("skewness", "outliers")}
    missing = len(features) - features.count()
    columns = pd.DataFrame(measures, stages[""].columns).reindex(features.columns)
    columns.insert(
        0, "kind", np.where(missing.index.isin(recipe.numeric), "numeric", "categorical")
    )
    columns.insert(1, "missing", missing)
    urgency = np.lexsort((-columns["skewness"].abs().fillna(0), -missing))
    notable = list(features.columns[np.sort(urgency[:DRAWN_COLUMNS])])
    shapes = {
        name: [_shape(stages[end][name].dropna().to_numpy()) for end in stages]
        for j, name in enumerate(recipe.numeric)
        if name in notable and np.isfinite(found[""]["sd"][j])
    }
    paired = features[list(recipe.numeric[:CORRELATED_COLUMNS])]
    some = prepared.points.sample_rows(CORRELATED_CELLS // max(1, paired.shape[1]), 0)
    paired = paired.iloc[np.flatnonzero(prepared.used)[some]]
    correlations = paired.corr("spearman", min_periods=LEAST_ROWS)
    return Description(
        columns.reset_index(names="feature"), notable, shapes, correlations, len(rows), len(some)
    )


def _shape(values: ndarray) -> Shape:
    low, *box, high = np.quantile(values, [0.01, *BOX, 0.99])
    sd = (values - low).std(ddof=1)
    step = round_step(high - low or sd or abs(high) or 1.0, 8)
    low, high = np.floor(low / step) * step, (np.floor(high / step) + 1) * step
    span = high - low or step
    # Bins of a round width, so that whole numbers fall evenly among them.
    width = round_step(span, MOST_BINS)
    n_bins = int(np.ceil(span / width - 1e-9))
    span = n_bins * width
    bins = ((values - low) / width + 1e-9).clip(0, n_bins - 1).astype(int)
    return Shape(
        float(low),
        float(low + span),
        np.bincount(bins, minlength=n_bins),
        (np.array(box) - low) / span,
    )
