"""Each cluster's features in their original units, and a name from those that mark it."""

from typing import Any

import numpy as np
import pandas as pd
from numpy import ndarray

from harness.analysis.profiles.description import column_summary
from harness.analysis.profiles.disclosure import (
    LEAST_ROWS,
    MOST_CLUSTERS,
    OTHER_LEVELS,
    Groups,
    decimals_for,
    group_name,
    level_counts,
    published,
)

ALL = "all"
COLUMNS = [
    "cluster", "feature", "level", "n", "count", "share", "mean", "sd", "median", "q1", "q3",
    "smd", "shift", "skewness", "n_off_median",
]  # fmt: skip
# A feature marks a cluster whose mean lies this many standard deviations from the cohort's.
MARKED = 0.5
NAME_PARTS = 3

Statistics = dict[str, ndarray]


def profile_table(features: pd.DataFrame, used: ndarray, groups: Groups) -> pd.DataFrame:
    """A row for each group and feature, or level of one, from measured values only.

    ``smd`` is the standardised difference from all other rows (Austin 2009), and ``shift`` the
    distance from the mean of all rows in their standard deviations. There is no p-value: the
    clusters were made to differ in these columns. An ordinal column has those two for its ranks
    as well, in a row without a level.
    """
    rows = [np.flatnonzero(used), *groups.values()]
    names = [ALL, *map(group_name, groups)]
    numeric = features.select_dtypes(exclude="category")
    parts = [_long(names, list(numeric), "", _numbers(numeric, rows))]
    for name, column in features.select_dtypes("category").items():
        counts, known = level_counts(column, rows)
        if column.cat.ordered and counts.shape[1] > 2:
            ranks = _numbers(column.cat.codes.where(column.notna()).to_frame(), rows)
            parts.append(_long(names, str(name), "", {k: ranks[k] for k in ("n", "smd", "shift")}))
        n = np.broadcast_to(known[:, None], counts.shape)
        count = np.where(n >= LEAST_ROWS, counts, np.nan)
        share = count / n
        found = {"n": n, "count": count, "share": share}
        found |= _contrasts(n, share, share * (1 - share), ddof=0)
        parts.append(_long(names, str(name), list(counts), found))
    table = pd.concat(parts, ignore_index=True).reindex(columns=COLUMNS)
    order = np.argsort(features.columns.get_indexer(table["feature"]), kind="stable")
    return table.iloc[order].reset_index(drop=True)


def cluster_marks(profiles: pd.DataFrame) -> pd.DataFrame:
    """Up to three rows for each cluster, the strongest first: feature, and level or side.

    A cluster that holds most rows lies near the overall means, so it is compared with the rest.
    """
    far = _marks(profiles, "shift", ("low", "high"))
    unlike = _marks(profiles, "smd", ("lower", "higher"))
    return pd.concat([far, unlike[~unlike["cluster"].isin(far["cluster"])]], ignore_index=True)


def cluster_names(marks: pd.DataFrame, sizes: list[int], labels: dict[str, str]) -> tuple[str, ...]:
    """Such as "high crp, low albumin"."""
    words: dict[str, list[str]] = {}
    for cluster, feature, level, side in marks.itertuples(index=False):
        label = labels.get(feature, feature)
        words.setdefault(cluster, []).append(f"{label} = {level}" if level else f"{side} {label}")

    def name(cluster: int, size: int) -> str:
        if size < LEAST_ROWS or cluster >= MOST_CLUSTERS:
            return "too small to describe" if size < LEAST_ROWS else "not described"
        return ", ".join(words.get(str(cluster), ["near the overall means"]))

    return tuple(map(name, range(len(sizes)), sizes))


def _marks(profiles: pd.DataFrame, measure: str, sides: tuple[str, str]) -> pd.DataFrame:
    distance, whole = profiles[measure], profiles["level"] == ""
    overall = profiles.groupby("feature")["median"].transform("first")
    # The median must not disagree, or one wild value could name a cluster.
    numeric = whole & ~((profiles["median"] - overall) * distance < 0)
    common = (profiles["share"] > 0.5) & (distance > 0) & (profiles["level"] != OTHER_LEVELS)
    common &= ~profiles["feature"].isin(profiles["feature"][whole])
    marks = profiles[(numeric | common) & (distance.abs() >= MARKED)]
    strongest = marks.sort_values(measure, key=lambda values: -values.abs(), kind="stable")
    kept = strongest.groupby("cluster").head(NAME_PARTS)
    return kept[["cluster", "feature", "level"]].assign(side=[sides[d > 0] for d in kept[measure]])


def nearly_constant(n_off_median: Any) -> Any:
    """Whether a mean, times the count, would come close to a few rows' own values."""
    return (n_off_median > 0) & (n_off_median < LEAST_ROWS)


def shareable_profiles(profiles: pd.DataFrame) -> pd.DataFrame:
    """Rounded to about a thirtieth of each group's own spread; ``note`` says so in the table."""
    spread = (profiles["q3"] - profiles["q1"]).where(lambda width: width > 0, profiles["sd"])
    telling = nearly_constant(profiles["n_off_median"])
    spread = spread.where((spread > 0) & ~telling, profiles["median"].abs())
    table = published(profiles.assign(decimals=decimals_for(spread.to_numpy())))
    table.loc[telling, ["mean", "sd", "smd", "shift", "skewness"]] = np.nan
    return table.assign(note=np.where(telling, "mean withheld", "rounded for sharing"))


def _numbers(table: pd.DataFrame, groups: list[ndarray]) -> Statistics:
    """Arrays of groups × columns."""
    summaries = [column_summary(table.iloc[rows]) for rows in groups]
    found = {name: np.array([own[name] for own in summaries]) for name in summaries[0]}
    return found | _contrasts(found["n"], found["mean"], found["sd"] ** 2, ddof=1)


def _contrasts(n: ndarray, mean: ndarray, variance: ndarray, ddof: int) -> Statistics:
    """The first group is all rows, from which the other rows of each group follow."""
    others = np.where(n[0] - n >= LEAST_ROWS, n[0] - n, np.nan)
    difference = (mean - mean[0]) * n[0] / others
    squares = variance * (n - ddof)
    other_squares = squares[0] - squares - n * others / n[0] * difference**2
    pooled = (variance + np.maximum(other_squares, 0) / (others - ddof)) / 2
    overall = np.where(variance[0] > 0, variance[0], np.nan)
    return {
        "smd": difference / np.sqrt(np.where(pooled > 1e-12 * overall, pooled, np.nan)),
        "shift": (mean - mean[0]) / np.sqrt(overall),
    }


def _long(
    groups: list[str], features: str | list[str], levels: str | list[str], found: Statistics
) -> pd.DataFrame:
    """Arrays of groups × variables as one row for each pair, variable by variable."""
    words = {"cluster": np.array(groups)[:, None], "feature": features, "level": levels}
    arrays = {name: np.array(value, object) for name, value in words.items()} | found
    return pd.DataFrame(
        {
            name: np.broadcast_to(arrays[name], found["n"].shape).T.ravel()
            for name in COLUMNS
            if name in arrays
        }
    )
