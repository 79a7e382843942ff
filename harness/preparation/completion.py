"""The measured table as complete numbers, with no pattern that imputing or coding would add.

Medians pile the incomplete rows onto one plane, and indicators exclude each other. Both would
pass for groups, so gaps are filled as one population would fill them.
"""

from dataclasses import replace

import numpy as np
from numpy import ndarray
from scipy.special import ndtr

from harness.core.measured import Measured
from harness.preparation.recipe import STEP
from harness.preparation.ties import is_coded, normal_quantiles, unimodal

# A categorical column becomes at most this many yes/no questions.
QUESTIONS = 4
# The share of the rows at an end value, such as 0 or a detection limit, that makes it a pile.
PILE = 0.1
# Gaps are filled from at most this many other columns.
BLOCK_COLUMNS = 50
# The least eigenvalue of a correlation matrix that was estimated pair by pair.
LEAST_EIGENVALUE = 0.01


def completed(table: Measured, rng: np.random.Generator) -> ndarray:
    """Rows × columns. A category is asked for level by level, until it is found."""
    questions = [
        np.where(codes < level, np.nan, (codes == level) * STEP)
        for codes, n_levels in zip(table.codes.T, table.n_levels, strict=True)
        for level in range(min(n_levels - 1, QUESTIONS))
    ]
    X = np.column_stack([table.numbers, *questions])
    return filled(X[:, np.fmax.reduce(X) > np.fmin.reduce(X)], rng)


def without_piles(table: Measured) -> Measured:
    """A pile at a floor or ceiling becomes a yes/no column, and a gap among the other values."""
    parts = [part for column in table.numbers.T for part in _two_parts(column)]
    return (
        table
        if len(parts) == table.numbers.shape[1]
        else replace(table, numbers=np.transpose(parts))
    )


def _two_parts(column: ndarray) -> list[ndarray]:
    ends = [column == extreme.reduce(column) for extreme in (np.fmin, np.fmax)]
    piled = max(ends, key=np.count_nonzero)
    known = ~np.isnan(column)
    if piled.sum() < max(PILE * known.sum(), 3) or is_coded(column[known]):
        return [column]
    return [np.where(piled, np.nan, column), np.where(known, piled * STEP, np.nan)]


def filled(X: ndarray, rng: np.random.Generator) -> ndarray:
    """A copy with every gap drawn. A column with no value at all becomes 0."""
    X = np.where(np.isnan(X).all(axis=0), 0.0, X)
    n_blocks = -(-X.shape[1] // BLOCK_COLUMNS)
    for first in range(n_blocks):
        if np.isnan(block := X[:, first::n_blocks]).any():
            _fill(block, rng)
    return X


def _fill(X: ndarray, rng: np.random.Generator) -> None:
    """Draw each gap from a Gaussian copula, given the rest of its row."""
    gaps, scores = np.isnan(X), np.zeros(X.shape)
    for column, known, own in zip(X.T, ~gaps.T, scores.T, strict=True):
        rows = np.flatnonzero(known)
        own[rows[np.lexsort((rng.random(len(rows)), column[rows]))]] = normal_quantiles(len(rows))
    squares = np.square(scores).T @ ~gaps
    values, vectors = np.linalg.eigh(scores.T @ scores / np.sqrt(squares * squares.T).clip(10))
    precision = vectors / values.clip(LEAST_EIGENVALUE) @ vectors.T
    patterns, pattern_of = np.unique(gaps, axis=0, return_inverse=True)
    for number, lacking in enumerate(patterns):
        rows = np.flatnonzero(pattern_of == number)
        covariance = np.linalg.inv(precision[np.ix_(lacking, lacking)])
        noise = rng.standard_normal((len(rows), len(covariance))) @ np.linalg.cholesky(covariance).T
        scores[np.ix_(rows, lacking)] = noise - scores[rows] @ precision[:, lacking] @ covariance
    for column, lacking, own in zip(X.T, gaps.T, scores.T, strict=True):
        known, shares = column[~lacking], ndtr(own[lacking])
        if is_coded(known):
            column[lacking] = np.quantile(known, shares, method="inverted_cdf")
            continue
        # Copying the known values would deepen their chance valleys, but rounding is kept.
        drawn = np.quantile(unimodal(known), shares)
        levels, sizes = np.unique(known, return_counts=True)
        nearest = np.searchsorted((levels[1:] + levels[:-1]) / 2, drawn)
        column[lacking] = np.where(sizes[nearest] > 1, levels[nearest], drawn)
