"""The likelihood of the latent class model, and EM for many starts at once.

Within a class the columns are independent: normal if numeric, multinomial if categorical. The
log-density is then linear in a row's sufficient statistics, so each step is one matrix product.
"""

from dataclasses import dataclass

import numpy as np
from numpy import ndarray

from harness.core.measured import Measured

# The least probability of a level, and the least variance as a share of the column's.
LEAST_SHARE, LEAST_VARIANCE = 1e-12, 1e-6
# exp is slow where it underflows.
LOWEST_LOG = -300.0


@dataclass(frozen=True, eq=False)
class Coding:
    """What is learned of each numeric column before any class is.

    A column with two values is a yes/no item, cut at ``centres``. Any other is standardised, and
    ``steps`` is the usual gap between its values on that scale.
    """

    centres: ndarray
    spreads: ndarray
    steps: ndarray
    two_valued: ndarray

    @classmethod
    def of(cls, numbers: ndarray) -> "Coding":
        found = np.empty((4, numbers.shape[1]))
        for column, own in zip(numbers.T, found.T, strict=True):
            known = column[~np.isnan(column)]
            levels, spread = np.unique(known), known.std() if len(known) else 0.0
            if len(levels) <= 2:
                own[:] = levels.sum() / max(len(levels), 1), 1.0, 0.0, True
            else:
                gaps = np.sort(np.diff(levels))
                own[:] = known.mean(), spread, gaps[len(gaps) // 2] / spread, False
        return cls(found[0], found[1], found[2], found[3] > 0)

    def n_levels(self, table: Measured) -> tuple[int, ...]:
        return (*table.n_levels, *[2] * int(self.two_valued.sum()))

    def statistics(self, table: Measured) -> ndarray:
        """Statistics × rows: 1; each normal column's presence, value and square; each level.

        A missing cell has 0 in all of its statistics, which leaves it out of the likelihood.
        """
        scores = ((table.numbers - self.centres) / self.spreads).T
        normal, items = scores[~self.two_valued], scores[self.two_valued]
        codes = [*table.codes.T, *np.where(np.isnan(items), -1, items > 0)]
        n_levels, width = self.n_levels(table), len(normal)
        out = np.ones((1 + 3 * width + sum(n_levels), len(table.numbers)))
        known, values, squares = out[1 : 1 + 3 * width].reshape(3, width, out.shape[1])
        known[:] = ~np.isnan(normal)
        values[:] = np.nan_to_num(normal, copy=False)
        np.square(values, out=squares)
        starts = 1 + 3 * width + np.cumsum((0, *n_levels))
        for column, start, count in zip(codes, starts, n_levels, strict=False):
            out[start : start + count] = column == np.arange(count)[:, None]
        return out


class ClassModel:
    """A table ready for EM. Weights are starts × classes × statistics."""

    def __init__(self, table: Measured) -> None:
        self.coding = coding = Coding.of(table.numbers)
        self.statistics, normal = coding.statistics(table), ~coding.two_valued
        self._n_levels = np.array(coding.n_levels(table), int)
        self._rounding = coding.steps[normal] ** 2 / 12
        # Makes the density that of the columns as given, and not of their standard scores.
        self._constants = np.log(2 * np.pi * coding.spreads[normal] ** 2)

    def n_parameters(self, n_classes: int) -> int:
        seen = int(self.statistics[1 + 3 * len(self._rounding) :].any(axis=1).sum())
        return n_classes * (2 * len(self._rounding) + seen - len(self._n_levels) + 1) - 1

    def maximise(self, sums: ndarray, shrinkage: float) -> ndarray:
        """The weights for each class's sums of the statistics."""
        width = len(self._rounding)
        sizes, sums = sums[..., :1] + LEAST_SHARE, sums[..., 1:]
        weights = [np.log(sizes / sizes.sum(axis=1, keepdims=True))]
        if width:
            known = sums[..., :width] + LEAST_SHARE
            means = sums[..., width : 2 * width] / known
            squares = sums[..., 2 * width : 3 * width] - known * means**2
            variances = squares / known
            if shrinkage:
                pooled = squares.sum(axis=1, keepdims=True) / known.sum(axis=1, keepdims=True)
                variances = np.maximum(variances + shrinkage * (pooled - variances), self._rounding)
            variances = np.maximum(variances, LEAST_VARIANCE)
            slopes = means / variances
            offsets = -0.5 * (np.log(variances) + self._constants + means * slopes)
            weights += [offsets, slopes, -0.5 / variances]
        if len(self._n_levels):
            counts = sums[..., 3 * width :] + LEAST_SHARE
            totals = np.add.reduceat(counts, np.cumsum(self._n_levels) - self._n_levels, axis=2)
            weights.append(np.log(counts / totals.repeat(self._n_levels, axis=2)))
        return np.concatenate(weights, axis=2)

    def climb(
        self,
        statistics: ndarray,
        weights: ndarray,
        shrinkage: float,
        tol: float,
        max_iter: int,
        drawn: ndarray | None = None,
    ) -> tuple[ndarray, int]:
        """EM in place, each start until its mean log-likelihood moves by less than ``tol``.

        ``drawn``, starts × rows, masks the rows of each. Returns the means and the number of steps.
        """
        reached, moving = np.full(len(weights), -np.inf), np.arange(len(weights))
        for step in range(1, max_iter + 1):
            shares, now = posterior(
                statistics, weights[moving], None if drawn is None else drawn[moving]
            )
            going = np.abs(now - reached[moving]) >= tol
            reached[moving], moving = now, moving[going]
            if not len(moving) or step == max_iter:
                break
            shares = shares if going.all() else shares[going]
            weights[moving] = self.maximise(summed(statistics, shares), shrinkage)
        return reached, step


def summed(statistics: ndarray, shares: ndarray) -> ndarray:
    """Starts × classes × statistics, from ``shares`` of starts × classes × rows."""
    return (shares.reshape(-1, shares.shape[2]) @ statistics.T).reshape(*shares.shape[:2], -1)


def log_densities(statistics: ndarray, weights: ndarray) -> ndarray:
    """Starts × classes × rows."""
    return (weights.reshape(-1, len(statistics)) @ statistics).reshape(*weights.shape[:2], -1)


def posterior(
    statistics: ndarray, weights: ndarray, drawn: ndarray | None = None
) -> tuple[ndarray, ndarray]:
    """Memberships as starts × classes × rows, and each start's mean log-likelihood.

    A row that a start has not ``drawn`` belongs to no class, and does not count.
    """
    logs = log_densities(statistics, weights)
    logs -= (highest := logs.max(axis=1))[:, None]
    shares = np.exp(np.maximum(logs, LOWEST_LOG, out=logs), out=logs)
    totals = shares.sum(axis=1)
    shares *= ((1.0 if drawn is None else drawn) / totals)[:, None]
    highest += np.log(totals)
    if drawn is None:
        return shares, highest.mean(axis=1)
    return shares, np.vecdot(highest, drawn) / drawn.sum(axis=1)
