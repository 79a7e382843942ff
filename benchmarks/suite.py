"""Labelled data sets in the format of Gagolewski's benchmark suite."""

from pathlib import Path

import numpy as np

from harness.metrics import ari

ROWS = 1500


def read_suite(folder):
    """Name, standardised rows and reference partitions of each NAME.data.gz below the folder."""
    files = sorted(Path(folder).rglob("*.data.gz"))
    if not files:
        raise SystemExit(f"There is no NAME.data.gz below {folder}.")
    for file in files:
        X, stem = np.loadtxt(file, ndmin=2), file.name.removesuffix(".data.gz")
        rows = np.random.default_rng(0).permutation(len(X))[:ROWS]
        X = X[rows][:, np.ptp(X[rows], axis=0) > 0]
        references = [np.loadtxt(f, int)[rows] for f in sorted(file.parent.glob(f"{stem}.labels*"))]
        yield f"{file.parent.name}/{stem}", (X - X.mean(axis=0)) / X.std(axis=0, ddof=1), references


def agreement(labels, references):
    """The best ARI over the references, on the rows that a reference does not call noise (0)."""
    return max(ari(truth[truth > 0], labels[truth > 0]) for truth in references)


def is_real(name):
    return name.startswith("uci/")
