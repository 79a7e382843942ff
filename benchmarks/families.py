"""Generated tables with a known answer. Each family takes a random generator."""

import numpy as np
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


def two_normals(rng, apart):
    """400 rows, apart in one column or along all of them."""
    X = rng.normal(size=(400, shape(rng)[1]))
    shifted = rng.choice([1, X.shape[1]])
    X[:200, :shifted] += apart / np.sqrt(shifted)
    return X


NULLS = (normal, log_normal, student_t, uniform, ordinal, counts, wild_rows)


def built_in(name, seed):
    """A built-in cohort and its own preparation."""
    preprocess = {"scale": "standard", "pca": 10 if name == "subtypes" else None}
    return getattr(generated, name)(seed=seed), preprocess
