"""Generated tables with a known answer. Each family takes a random generator."""

import numpy as np
import pandas as pd
from scipy.special import ndtr

from harness.cohorts import generated


def shape(rng):
    """100 to 2,000 rows and 2 to 100 columns, both log-uniform."""
    return round(100 * 20 ** rng.random()), round(2 * 50 ** rng.random())


def normal(rng):
    """Independent columns, one common factor, or three."""
    (n, d), n_factors = shape(rng), rng.choice([0, 1, 3])
    loadings = (
        rng.uniform(0.5, 3) * np.ones((1, d)) if n_factors == 1 else rng.normal(size=(n_factors, d))
    )
    X = rng.normal(size=(n, n_factors)) @ loadings + rng.normal(size=(n, d))
    return X / np.sqrt(1 + np.square(loadings).sum(axis=0))


def log_normal(rng):
    X = normal(rng)
    return np.exp(X * rng.uniform(0.3, 1, X.shape[1]))


def student_t(rng):
    X, degrees = normal(rng), rng.integers(3, 8)
    return X / np.sqrt(rng.chisquare(degrees, (len(X), 1)) / degrees)


def uniform(rng):
    return rng.random(shape(rng))


def ordinal(rng):
    return np.floor(ndtr(normal(rng) + rng.uniform(-0.5, 0.5)) * rng.integers(3, 8))


def counts(rng):
    X = normal(rng)
    return rng.poisson(np.exp(0.4 * X + rng.uniform(0, 2.5, X.shape[1]))).astype(float)


def wild_rows(rng):
    X = normal(rng)
    X[: len(X) // 100] = 8 * rng.normal(size=(len(X) // 100, X.shape[1]))
    return X


def missing_panel(rng):
    """Some of the columns are missing together, in 40% of the rows."""
    X = normal(rng)
    X[rng.random(len(X)) < 0.4, : rng.integers(1, X.shape[1])] = np.nan
    return X


def components_of_mixed(rng):
    """Meant for `preprocess.pca`: a category and a three-level score among the numbers."""
    X = normal(rng)[:, :12]
    site = rng.choice(list("abcd")[: rng.integers(2, 5)], len(X))
    return pd.DataFrame(X[:, 1:]).assign(score=np.digitize(X[:, 0], [-0.5, 0.6]), site=site)


def repeated_visits(rng):
    X, visits = normal(rng)[: rng.integers(30, 100), :10], rng.integers(3, 11)
    rows = X.repeat(visits, axis=0)
    rows += rng.normal(0, rng.uniform(0.05, 0.3), rows.shape)
    return pd.DataFrame(rows).assign(patient_id=np.arange(len(X)).repeat(visits) + 1)


def ring(rng):
    angles = rng.uniform(0, 2 * np.pi, shape(rng)[0])
    return _bent(rng, np.cos(angles), np.sin(angles))


def curve(rng):
    """A parabola or a sine, along which the rows lie evenly or normally."""
    n = shape(rng)[0]
    along = rng.uniform(-1, 1, n) if rng.random() < 0.5 else rng.normal(0, 0.5, n)
    return _bent(rng, along, 2 * along**2 if rng.random() < 0.5 else np.sin(4 * along))


def _bent(rng, x, y):
    X = np.column_stack([x, y]) + rng.normal(0, rng.uniform(0.03, 0.2), (len(x), 2))
    return np.column_stack([X, rng.normal(size=(len(x), rng.choice([0, 0, 1, 3])))])


def excess_zeros(rng):
    X = log_normal(rng)
    return X * (rng.random(X.shape) > rng.uniform(0.1, 0.6, X.shape[1]))


def detection_limits(rng):
    """Values under a limit are recorded as the limit, or as half of it."""
    X = log_normal(rng)
    limits = np.diag(np.quantile(X, rng.uniform(0.05, 0.5, X.shape[1]), axis=0))
    return np.where(limits > X, limits * rng.choice([0.5, 1]), X)


def yes_no(rng):
    X = normal(rng)[:, :40]
    return (rng.uniform(-1, 1, X.shape[1]) < X) * 1


def wide(rng):
    """60 × 600, with up to three common factors."""
    n_factors = rng.choice([0, 1, 3])
    common = rng.normal(size=(60, n_factors)) @ rng.normal(size=(n_factors, 600))
    return common + rng.normal(size=(60, 600))


def two_normals(rng, apart):
    """400 rows, apart in one column or along all of them."""
    X = rng.normal(size=(400, shape(rng)[1]))
    shifted = rng.choice([1, X.shape[1]])
    X[:200, :shifted] += apart / np.sqrt(shifted)
    return X


NULLS = (
    normal, log_normal, student_t, uniform, ordinal, counts, wild_rows, missing_panel,
    components_of_mixed, repeated_visits, ring, curve, excess_zeros, detection_limits, yes_no, wide,
)  # fmt: skip


def preparation(family):
    return {"pca": 0.9} if family is components_of_mixed else None


def built_in(name, seed):
    """A built-in cohort and its own preparation."""
    preprocess = {"scale": "standard", "pca": 10 if name == "subtypes" else None}
    return getattr(generated, name)(seed=seed), preprocess
