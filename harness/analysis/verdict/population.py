"""The null model: one population that is like the data in all but having groups."""

from dataclasses import dataclass

import numpy as np
from numpy import ndarray

from harness.geometry import kernels
from harness.geometry.components import leading_scores
from harness.preparation.ties import (
    LEVELS,
    is_coded,
    normal_quantiles,
    rows_without_copies,
    unimodal,
    untied,
)

# A wider table is replaced by its leading components.
MAX_COLUMNS = 200
WIDE_COMPONENTS = 50
# The share of rows at an end value that makes it a floor or a ceiling.
HURDLE = 0.2


@dataclass(frozen=True, eq=False)
class Population:
    """A Gaussian copula with the data's correlations and ties, and its margins made unimodal.

    Arrays are columns × rows. ``observed`` is the data in the form that a draw has: without
    copies or ties, and standardised. Multiplying by ``scales`` restores each column's spread.
    ``codes`` has the values of each coded column, by its number.
    """

    observed: ndarray
    scales: ndarray
    root: ndarray
    starts: ndarray
    sizes: ndarray
    quantiles: ndarray
    codes: dict[int, ndarray]

    @classmethod
    def like(cls, X: ndarray, rng: np.random.Generator) -> "Population | None":
        """None if there are too few distinct rows to look for a valley."""
        tied = X[rows_without_copies(X)].T
        tied = tied[np.ptp(tied, axis=1) > 0]
        if not len(tied) or tied.shape[1] < 2 * (kernels.valleys.TRIM + 1):
            return None
        observed, scales = np.array([untied(x, rng) for x in tied]), tied.std(axis=1, ddof=1)
        if len(observed) > MAX_COLUMNS:
            tied = observed = leading_scores(observed.T, WIDE_COMPONENTS).T.copy()
            scales = np.ones(len(observed))
        starts, sizes, scores = map(np.array, zip(*map(_normal_scores, tied), strict=True))
        codes = {j: column for j, column in enumerate(tied) if is_coded(column)}
        quantiles = np.array([unimodal(column) for column in observed])
        return cls(observed, scales, _correlation_root(scores), starts, sizes, quantiles, codes)

    def normal(self, rng: np.random.Generator) -> ndarray:
        """A draw with the same correlations and normal margins."""
        return self.root @ rng.standard_normal(self.observed.shape)

    def draw(self, rng: np.random.Generator) -> ndarray:
        return kernels.valleys.to_margins(
            self.normal(rng),
            rng.random(self.observed.shape),
            self.starts,
            self.sizes,
            self.quantiles,
        )

    def as_prepared(self, columns: ndarray) -> ndarray:
        """``observed`` or a draw, with each column's spread and each coded column's levels."""
        prepared = columns * self.scales[:, None]
        for j, values in self.codes.items():
            places = np.searchsorted(self.quantiles[j], columns[j]).clip(max=len(values) - 1)
            prepared[j] = values if columns is self.observed else np.sort(values)[places]
        return prepared


def _normal_scores(values: ndarray) -> tuple[ndarray, ndarray, ndarray]:
    """For each rank the start and size of its tie, and for each row its tie's mean normal score."""
    _, level, sizes = np.unique(values, return_inverse=True, return_counts=True)
    if len(sizes) > LEVELS and max(sizes[0], sizes[-1]) > HURDLE * len(values):
        # Columns may share being at a floor far more than they share their other values, so the
        # ties become: the floor, everything between, the ceiling.
        level = np.sign(level) + (level == len(sizes) - 1)
        sizes = np.bincount(level)
    starts, normal = np.cumsum(sizes) - sizes, normal_quantiles(len(values))
    scores = (np.add.reduceat(normal / np.linalg.norm(normal), starts) / sizes)[level]
    # Dividing by the squared length undoes the weakening of correlations by ties.
    return np.repeat(starts, sizes), np.repeat(sizes, sizes), scores / (scores @ scores)


def _correlation_root(scores: ndarray) -> ndarray:
    correlations = np.clip(scores @ scores.T, -1, 1)
    np.fill_diagonal(correlations, 1)
    values, vectors = np.linalg.eigh(correlations)
    # The nearest valid matrix of the same trace; clipping alone would weaken the main factors.
    values -= np.max((np.cumsum(values[::-1]) - len(values)) / np.arange(1, len(values) + 1))
    root = (vectors * np.sqrt(values.clip(0))) @ vectors.T
    return root / np.linalg.norm(root, axis=1, keepdims=True)
