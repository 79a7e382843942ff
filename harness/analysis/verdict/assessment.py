"""Are there separated groups at all? docs/verdict.md explains the Monte Carlo tests."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from numpy import ndarray
from numpy.random import Generator

from harness.analysis.verdict import statistics
from harness.analysis.verdict.curves import on_one_curve
from harness.analysis.verdict.population import Population
from harness.core.seeds import generator
from harness.core.threads import parallel_map
from harness.geometry.components import leading_scores
from harness.preparation import Prepared
from harness.preparation.completion import completed, without_piles

MAX_ROWS = 10_000  # A group of 0.5% keeps about 50 rows.
DRAWS = 99
ENOUGH = 10  # Draws that reach the observed value, after which the answer cannot change.
BATCH = 11
LEVEL = 0.05
# Bonferroni's correction for two tests, with some to spare since the null is fitted to the data.
CORRECTION = 3
NONE_LEVEL = 0.025
# Border scores that are hardly better than slices, and that the bends of one curve do not reach.
FAINT_BORDERS, PLAIN_GROUPS = 0.05, 0.4
GAPS = np.arange(1.5, 8.1, 0.5)
POWER = 0.9

SENTENCES = {
    "clusters": "There are separated groups: the density has a valley deeper than a single "
    "population gives.",
    "borders": "There are separated groups: their borders are sparser than a single population "
    "gives.",
    "inconclusive": "There is more structure than one normal population gives, but no clear valley "
    "between groups: a tail, outliers, a flat spread or heavy overlap.",
    "none": "No groups were found, so any clusters may be slices of one population.",
    "curve": "The rows lie along a ring or curve, and no clear break in it was found.",
    "too few": "There are too few distinct rows to show any groups.",
}


@dataclass(frozen=True)
class MonteCarlo:
    """A statistic, its values on draws from the null, and the p-value."""

    observed: float
    null: tuple[float, ...]
    p_value: float


@dataclass(frozen=True, repr=False)
class Verdict:
    """``p_value`` is for separated groups, corrected for the two tests of that.

    It rests on ``n_rows`` rows, one for each id. A test that was not needed is None. With `none`,
    two equal groups ``detectable_gap`` standard deviations apart would probably have been noticed.
    """

    kind: Literal["clusters", "inconclusive", "none"]
    p_value: float
    sentence: str
    n_rows: int
    valley: MonteCarlo | None = None
    split: MonteCarlo | None = None
    borders: MonteCarlo | None = None
    p_at_floor: bool = False
    detectable_gap: float | None = None

    def __repr__(self) -> str:
        return f"Verdict({self.kind!r}, p_value={self.p_value:.2g}: {self.sentence})"


def assess_cohort(prepared: Prepared, ids: pd.Series | None, seed: int) -> Verdict:
    """``ids`` has one entry for each input row. A patient's visits would pass for a group."""
    rows, rng = _one_row_each(prepared, ids), generator(seed, "verdict")
    if len(rows) > MAX_ROWS:
        rows = rng.choice(rows, MAX_ROWS, replace=False)
    table, n = prepared.measured.take(rows), len(rows)
    if (population := Population.like(X := completed(table, rng), rng)) is None:
        return Verdict("none", 1.0, SENTENCES["too few"], n)
    # The rows at a floor lie in a plane, and a line out of it can meet a valley.
    unpiled = population
    if (parted := without_piles(table)) is not table:
        unpiled = Population.like(completed(parted, rng), rng) or population
    # Wild rows take the leading components, and leave the others on a line with chance gaps.
    tame = population
    if (wild := statistics.wild_rows(X)).any():
        tame = Population.like(X[~wild], rng) or population
    n_components = len(prepared.recipe.constants.get("pca_axes", ()))

    def reduced(columns: ndarray, scales: ndarray | float) -> ndarray:
        return leading_scores(columns.T * scales, n_components).T if n_components else columns

    def depth(columns: ndarray, rng: Generator) -> float:
        return statistics.deepest_valley(reduced(columns, unpiled.scales), rng)

    def sparseness(columns: ndarray, rng: Generator) -> float:
        return statistics.sparsest_borders(reduced(tame.as_prepared(columns), 1.0), rng)

    def tightness(columns: ndarray, _: Generator) -> float:
        return statistics.tightest_split(reduced(columns, population.scales))

    valley, borders = _monte_carlo(depth(unpiled.observed, rng), depth, unpiled.draw, seed), None
    p_value = min(1.0, CORRECTION * valley.p_value)
    if (sparse := sparseness(tame.observed, rng)) > FAINT_BORDERS and p_value > LEVEL:
        borders = _monte_carlo(sparse, sparseness, tame.draw, seed, ENOUGH // 2)
        p_value = min(p_value, CORRECTION * borders.p_value)
    if p_value <= LEVEL:
        if sparse < PLAIN_GROUPS and on_one_curve(population.observed, population.draw(rng), rng):
            return Verdict("inconclusive", 1.0, SENTENCES["curve"], n)
        at_floor = (borders or valley).p_value == 1 / (DRAWS + 1)
        sentence = SENTENCES["borders" if borders else "clusters"]
        return Verdict("clusters", p_value, sentence, n, valley, None, borders, at_floor)
    split = _monte_carlo(tightness(population.observed, rng), tightness, population.normal, seed)
    if split.p_value <= NONE_LEVEL:
        return Verdict(
            "inconclusive", p_value, SENTENCES["inconclusive"], n, valley, split, borders
        )
    gap = _detectable_gap(split, population.observed.shape[1], rng)
    sentence = f"{SENTENCES['none']} {_reach(gap)}"
    return Verdict("none", p_value, sentence, n, valley, split, borders, detectable_gap=gap)


def _one_row_each(prepared: Prepared, ids: pd.Series | None) -> ndarray:
    """Places in content order. A blank id is nobody else's."""
    if ids is None:
        return np.arange(len(prepared.order))
    ordered = ids[prepared.used].iloc[prepared.order]
    return np.flatnonzero(~ordered.duplicated() | (ordered == ""))


def _monte_carlo(
    observed: float,
    statistic: Callable[[ndarray, Generator], float],
    draw: Callable[[Generator], ndarray],
    seed: int,
    enough: int = ENOUGH,
) -> MonteCarlo:
    """Besag and Clifford's (1991) sequential test."""

    def on_a_draw(number: int) -> float:
        rng = generator(seed, "null", number)
        return statistic(draw(rng), rng)

    null: list[float] = []
    reached = 0
    for start in range(0, DRAWS, BATCH):
        numbers = range(start, min(start + BATCH, DRAWS))
        for value in parallel_map(on_a_draw, numbers):
            null.append(value)
            reached += value >= observed
            if reached == enough:
                return MonteCarlo(observed, tuple(null), enough / len(null))
    return MonteCarlo(observed, tuple(null), (reached + 1) / (DRAWS + 1))


def _detectable_gap(split: MonteCarlo, n_rows: int, rng: Generator) -> float | None:
    """The least gap in one column at which two equal normal groups nearly always split tighter."""
    critical = np.mean(split.null) + 3 * np.std(split.null)
    noise, group = rng.standard_normal((40, n_rows)), np.arange(n_rows) % 2
    noticed = (
        g for g in GAPS if np.mean(statistics.tightness(noise + g * group) > critical) >= POWER
    )
    return next(map(float, noticed), None)


def _reach(gap: float | None) -> str:
    if gap is None:
        return "There are too few rows to rule out even groups that lie far apart."
    return (
        f"Two equal groups {gap:g} standard deviations apart in one variable would probably have "
        "been noticed; closer or rarer ones can be missed."
    )
