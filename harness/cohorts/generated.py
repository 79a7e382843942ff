"""Cohorts drawn from known distributions. ``n`` scales each one and keeps its shares."""

from itertools import count, islice, product

import numpy as np
import pandas as pd
from numpy import ndarray
from numpy.typing import ArrayLike

from harness.core.checks import require_count, require_number
from harness.core.cohort import Cohort, Column
from harness.core.errors import HarnessError
from harness.core.protocol import MIN_ROWS
from harness.core.resources import DATASETS

MAX_CELLS = 200_000_000
MAX_GROUPS = 1000


def phenotypes(n: int = 400, seed: int = 0) -> Cohort:
    """Three groups that overlap a little, in four laboratory values."""
    return _normal_groups("phenotypes", _groups("phenotypes"), n, seed)


def icu(n: int = 600, seed: int = 0) -> Cohort:
    """Three groups of vital signs, two of them close together."""
    return _normal_groups("icu", _groups("icu").drop("extreme"), n, seed)


def icu_outliers(n: int = 630, seed: int = 0) -> Cohort:
    """``icu`` with a small group of extreme rows."""
    return _normal_groups("icu_outliers", _groups("icu"), n, seed)


def crescents(n: int = 330, seed: int = 0) -> Cohort:
    """Two interlocking half circles and uniform noise."""
    rng = _generator(n, 2, seed)
    sizes = _apportion(n, [150, 150, 30])
    upper, lower = (np.linspace(0, np.pi, size) for size in sizes[:2])
    arcs = np.vstack(
        [
            np.column_stack([np.cos(upper), np.sin(upper)]),
            np.column_stack([1 - np.cos(lower), 0.5 - np.sin(lower)]),
        ]
    )
    arcs += rng.normal(0, 0.08, arcs.shape)
    X = np.vstack([arcs, rng.uniform([-0.5, -1], [2, 1.5], (sizes[2], 2))])
    return _cohort("crescents", X, ["x", "y"], ["upper", "lower", "noise"], sizes)


def gaussian_null(
    n: int = 1000, n_features: int = 100, correlation: float = 0.8, seed: int = 0
) -> Cohort:
    """One normal population with equal correlations. It has no groups, and so no truth."""
    require_count("dataset.n_features", n_features)
    require_number("dataset.correlation", correlation)
    if not 0 <= correlation < 1:
        raise HarnessError(f"dataset.correlation must be from 0 to below 1, not {correlation}.")
    rng = _generator(n, n_features, seed)
    X = np.sqrt(1 - correlation) * rng.normal(size=(n, n_features))
    X += np.sqrt(correlation) * rng.normal(size=(n, 1))
    return _cohort("gaussian_null", X, [f"x{j + 1}" for j in range(n_features)])


def subtypes(n: int = 800, seed: int = 0) -> Cohort:
    """Four subtypes, each raised by 2.5 in its own six of thirty markers."""
    X = _generator(n, 30, seed).normal(size=(n, 30))
    sizes = _apportion(n, [30, 30, 25, 15])
    X += 2.5 * (np.repeat(np.arange(4), sizes)[:, None] == np.arange(30) // 6)
    return _cohort("subtypes", X, [f"marker{j + 1}" for j in range(30)], list("ABCD"), sizes)


def blobs(
    n: int = 300, n_features: int = 5, n_groups: int = 3, separation: float = 4.0, seed: int = 0
) -> Cohort:
    """Round normal groups of equal size, with neighbouring centres ``separation`` sd apart.

    All centres are that far from each other if there are at least ``n_groups`` − 1 columns, and
    otherwise lie on a grid. They are turned at random, so that no column holds the groups alone.
    One group, or a separation of 0, has no truth.
    """
    require_count("dataset.n_features", n_features)
    require_count("dataset.n_groups", n_groups)
    require_number("dataset.separation", separation)
    rng = _generator(n, n_features, seed)
    if separation < 0:
        raise HarnessError(f"dataset.separation must be at least 0, not {separation}.")
    if n_groups > min(n, MAX_GROUPS):
        raise HarnessError(f"dataset.n_groups can be at most {min(n, MAX_GROUPS)}, not {n_groups}.")
    X, columns = rng.normal(size=(n, n_features)), [f"x{j + 1}" for j in range(n_features)]
    if n_groups == 1 or separation == 0:
        return _cohort("blobs", X, columns)
    centres, sizes = _unit_apart(n_groups, n_features), _apportion(n, np.ones(n_groups))
    axes = np.linalg.qr(rng.normal(size=(n_features, centres.shape[1])))[0]
    X += np.repeat(separation * centres @ axes.T, sizes, axis=0)
    return _cohort("blobs", X, columns, [f"group{g + 1}" for g in range(n_groups)], sizes)


def _unit_apart(n_points: int, n_features: int) -> ndarray:
    """The corners of a regular simplex if it fits, and else the first points of a grid."""
    if n_points <= n_features + 1:
        others = np.linalg.cholesky((np.eye(n_points - 1) + 1) / 2)
        return np.vstack([np.zeros(n_points - 1), others])
    side = next(side for side in count(2) if side**n_features >= n_points)
    return np.array(list(islice(product(range(side), repeat=n_features), n_points)), float)


def _groups(name: str) -> pd.DataFrame:
    return pd.read_csv(DATASETS / f"{name}.csv", index_col="group")


def _normal_groups(name: str, groups: pd.DataFrame, n: int, seed: int) -> Cohort:
    means, sds = groups.filter(regex="_mean$"), groups.filter(regex="_sd$")
    rng = _generator(n, means.shape[1], seed)
    sizes = _apportion(n, groups["n"])
    X = rng.normal(*(np.repeat(table.to_numpy(), sizes, axis=0) for table in (means, sds)))
    return _cohort(
        name, X, list(means.columns.str.removesuffix("_mean")), list(groups.index), sizes
    )


def _generator(n: int, n_features: int, seed: int) -> np.random.Generator:
    require_count("dataset.n", n, MIN_ROWS)
    require_count("dataset.seed", seed, 0)
    if n * n_features > MAX_CELLS:
        raise HarnessError(f"{n:,} rows × {n_features} columns is past the limit of {MAX_CELLS:,}.")
    return np.random.default_rng(seed)


def _apportion(n: int, weights: ArrayLike) -> ndarray:
    running = np.cumsum(np.asarray(weights))
    return np.diff(np.round(n * running / running[-1]).astype(int), prepend=0)


def _cohort(
    name: str,
    X: ndarray,
    columns: list[str],
    groups: list[str] | None = None,
    sizes: ArrayLike = 0,
) -> Cohort:
    roles = [Column(column, "numeric") for column in columns]
    truth = None
    if groups:
        codes = np.repeat(np.arange(len(groups)), np.asarray(sizes))
        truth = pd.Series(pd.Categorical.from_codes(codes, groups), name="group")
        roles.append(Column("group", "truth"))
    features = pd.DataFrame(X, columns=columns, copy=False)
    return Cohort(name, features, truth, columns=tuple(roles), preprocess={"scale": "standard"})
