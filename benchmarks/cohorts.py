"""Real cohorts: tables with a `truth` column, and survival cohorts with `time` and `event`."""

from pathlib import Path

import numpy as np
import pandas as pd

import harness
from harness.metrics import ari

# The cohorts whose classes some candidate recovers with an ARI of 0.7 or more.
RECOVERABLE = (
    "adhd", "athletes", "banknote", "college", "dermatology", "hawks", "hcv", "iris", "kidney",
    "olive", "optdigits", "thyroid", "wdbc",
)  # fmt: skip


def _tables(folder):
    if not (files := sorted(Path(folder).glob("*.csv"))):
        raise SystemExit(f"There is no CSV file in {folder}.")
    return ((file.stem, pd.read_csv(file)) for file in files)


def labelled(folder):
    """Name, features and truth."""
    for name, frame in _tables(Path(folder) / "labelled"):
        yield name, frame.drop(columns="truth"), frame["truth"]


def survival(folder):
    """Name and features."""
    for name, frame in _tables(Path(folder) / "survival"):
        yield name, frame.drop(columns=["time", "event"])


def reproducibility(frame, labels, n_subsets=5):
    """The mean ARI between the labels and the whole choice made again on 90% of the rows."""
    rng, agreements = np.random.default_rng(0), []
    for _ in range(n_subsets):
        rows = np.sort(rng.permutation(len(frame))[: round(0.9 * len(frame))])
        agreements.append(ari(labels[rows], harness.select(frame.iloc[rows]).labels))
    return float(np.mean(agreements))
