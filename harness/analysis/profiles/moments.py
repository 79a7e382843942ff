"""Summary statistics of many columns over several sets of rows, in bounded memory."""

import numpy as np
import pandas as pd
from numpy import ndarray

from harness.analysis.profiles.disclosure import LEAST_ROWS, decimals_for

BLOCK_CELLS = 2_000_000
QUANTILES = {
    "p1": 0.01,
    "p5": 0.05,
    "q1": 0.25,
    "median": 0.5,
    "q3": 0.75,
    "p95": 0.95,
    "p99": 0.99,
}
FENCE = 1.5
# Beyond this skewness a column is better summed up by its median than by its mean.
SKEWED = 1.0

Statistics = dict[str, ndarray]


def column_statistics(table: pd.DataFrame, groups: list[ndarray]) -> Statistics:
    """Arrays of groups × columns, from the known values. All but ``n`` are NaN if those are few.

    ``skewness`` is the moment coefficient g1, and ``outliers`` counts values beyond Tukey's fences.
    """
    width = max(1, BLOCK_CELLS // len(table))
    blocks = []
    for start in range(0, max(1, table.shape[1]), width):
        columns = table.iloc[:, start : start + width].to_numpy(np.float64).T
        blocks.append([_of_rows(np.take(columns, rows, axis=1)) for rows in groups])
    return {
        name: np.hstack([[group[name] for group in block] for block in blocks])
        for name in blocks[0][0]
    }


def decimals(statistics: Statistics) -> ndarray:
    """The decimal places for each column, from its spread in the first group."""
    spread = statistics["q3"][0] - statistics["q1"][0]
    return decimals_for(np.where(spread > 0, spread, statistics["sd"][0]))


def _of_rows(values: ndarray) -> Statistics:
    values.sort(axis=1)  # Missing values go last.
    known = ~np.isnan(values)
    n = known.sum(axis=1)
    count = np.where(n >= LEAST_ROWS, n, np.nan)
    found = {name: _quantile(values, n, share) + 0 * count for name, share in QUANTILES.items()}
    reach = FENCE * (found["q3"] - found["q1"])
    outside = (values < (found["q1"] - reach)[:, None]) | (values > (found["q3"] + reach)[:, None])
    # About the median first, so that a constant column has no spread from rounding error.
    values -= found["median"][:, None]
    offset = values.sum(axis=1, where=known) / count
    values -= offset[:, None]
    values[~known] = 0.0
    squares = np.einsum("ij,ij->i", values, values)
    values /= np.sqrt(np.where(squares > 0, squares, np.nan) / count)[:, None]
    return found | {
        "n": n,
        "mean": found["median"] + offset,
        "sd": np.sqrt(squares / (count - 1)),
        "skewness": np.einsum("ij,ij,ij->i", values, values, values) / count,
        "outliers": outside.sum(axis=1) + 0 * count,
    }


def _quantile(ascending: ndarray, n: ndarray, share: float) -> ndarray:
    """R's default, type 7, among the first ``n`` values of each row."""
    place, rows = share * np.maximum(n - 1, 0), np.arange(len(n))
    below, above = (ascending[rows, at(place).astype(int)] for at in (np.floor, np.ceil))
    return below + place % 1 * (above - below)
