"""What may be said of a group of rows in a file that others will see."""

import numpy as np
import pandas as pd
from numpy import ndarray

from harness.core.labels import NOISE, cluster_sizes

# Statistics of fewer rows come close to the rows' own values.
LEAST_ROWS = 5
MOST_CLUSTERS = 50
MOST_LEVELS = 20
OTHER_LEVELS = "(other levels)"
# The columns of a table that are in a variable's own units.
IN_UNITS = ("mean", "mean_low", "mean_high", "sd", "median", "q1", "q3")

Groups = dict[int, ndarray]


def described_clusters(labels: ndarray) -> Groups:
    """The rows of each cluster that is large enough to be described."""
    large = np.flatnonzero(cluster_sizes(labels)[:MOST_CLUSTERS] >= LEAST_ROWS)
    return {cluster: np.flatnonzero(labels == cluster) for cluster in large.tolist()}


def described_groups(labels: ndarray, used: ndarray) -> Groups:
    """The clusters, then the noise. Unassigned rows are in no group."""
    noise = np.flatnonzero((labels == NOISE) & used)
    return described_clusters(labels) | ({NOISE: noise} if len(noise) >= LEAST_ROWS else {})


def group_name(cluster: int) -> str:
    return "noise" if cluster == NOISE else str(cluster)


def level_counts(column: pd.Series, groups: list[ndarray]) -> tuple[pd.DataFrame, ndarray]:
    """Counts of groups × levels, and each group's number of known values.

    Levels that are rare in the first group are pooled, and left out if that is still too few.
    """
    values = column.astype("category").cat
    codes, names = values.codes.to_numpy(np.int64), values.categories
    counts = np.array([np.bincount(codes[g] + 1, minlength=len(names) + 1)[1:] for g in groups])
    commonest = np.argsort(-counts[0], kind="stable")[:MOST_LEVELS]
    kept = np.sort(commonest[counts[0, commonest] >= LEAST_ROWS])
    levels = [f"{name:g}" if isinstance(name, float) else str(name) for name in names[kept]]
    table, known = pd.DataFrame(counts[:, kept], columns=levels), counts.sum(axis=1)
    if (others := known - counts[:, kept].sum(axis=1))[0] >= LEAST_ROWS:
        table[OTHER_LEVELS] = others
    return table, known


def decimals_for(spread: ndarray) -> ndarray:
    """Decimal places that resolve about a thirtieth of a variable's spread."""
    return np.ceil(-np.log10(np.where(spread > 0, spread, 30) / 30)).clip(-100, 100).astype(int)


def published(table: pd.DataFrame) -> pd.DataFrame:
    """``table`` rounded: to its column ``decimals`` where in units, otherwise to three places."""
    rounded = {
        name: np.round(column.to_numpy(), 3) + 0.0
        for name, column in table.items()
        if column.dtype.kind == "f"
    }
    if "decimals" in table:
        scale = 10.0 ** table["decimals"].to_numpy(float)
        for name in table.columns.intersection(IN_UNITS):
            digits = np.round(table[name].to_numpy(float) * scale) + 0.0
            rounded[name] = np.where(scale < 1, digits * np.round(1 / scale), digits / scale)
    return pd.DataFrame(
        {name: rounded.get(name, table[name]) for name in table if name != "decimals"}
    )
