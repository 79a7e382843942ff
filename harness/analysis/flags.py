"""Warnings about a finished partition."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy import ndarray

from harness.analysis.stability import DOUBTFUL
from harness.core.flag import Flag
from harness.core.labels import NOISE, cluster_sizes
from harness.search.defects import smallest_real_cluster

NO_STRUCTURE = 0.25
# The correlation between being in a cluster and having a value missing that draws a flag.
FOLLOWS = 0.5


def silhouette_reading(width: float) -> str:
    bands = ((NO_STRUCTURE, "no structure"), (0.5, "weak"), (0.7, "reasonable"))
    return next((word for limit, word in bands if width <= limit), "strong")


def cluster_flags(sizes: ndarray, silhouettes: ndarray, jaccards: ndarray) -> Iterator[Flag]:
    """Undefined scores are NaN and draw no flag."""
    least = smallest_real_cluster(int(sizes.sum()))
    checks = (
        ("tiny_cluster", sizes < least, sizes, "{} rows", f"Fewer than {least} rows"),
        ("weak_cluster", silhouettes <= NO_STRUCTURE, silhouettes, "{:.2f}", "Silhouette of no "
         f"more than {NO_STRUCTURE}, so no compact group"),
        ("unstable_cluster", jaccards < DOUBTFUL, jaccards, "{:.2f}", "Stability below "
         f"{DOUBTFUL}, so not to be trusted"),
    )  # fmt: skip
    for code, failing, values, style, lead in checks:
        named = [f"cluster {c} ({style.format(values[c])})" for c in np.flatnonzero(failing)]
        if named:
            more = f" and {len(named) - 5} more" if len(named) > 5 else ""
            yield Flag(code, f"{lead}: {', '.join(named[:5])}{more}.".replace("(1 rows", "(1 row"))


def missingness_flags(features: pd.DataFrame, labels: ndarray) -> Iterator[Flag]:
    for number, names in followed_gaps(features, labels).items():
        columns = ", ".join(f"'{name}'" for name in names[:5])
        yield Flag(
            "follows_missingness",
            f"Cluster {number} largely follows which rows lack {columns}; "
            "compare with preprocess.impute=complete.",
        )


def followed_gaps(features: pd.DataFrame, labels: ndarray) -> dict[int, list[str]]:
    """Each cluster that is largely the rows that lack a value, with the columns concerned."""
    shares = cluster_sizes(labels) / len(labels)
    if len(shares) < 2:
        return {}
    followed: dict[int, list[str]] = {}
    for name in features.columns[features.isna().sum() >= 3]:
        missing = features[name].isna().to_numpy()
        rate = missing.mean()
        both = np.bincount(labels[missing] - NOISE, minlength=len(shares) + 1)[1:] / len(labels)
        phi = (both - shares * rate) / np.sqrt(shares * (1 - shares) * rate * (1 - rate))
        if phi.max() >= FOLLOWS:
            followed.setdefault(int(phi.argmax()), []).append(name)
    return followed
