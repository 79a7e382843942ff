"""Are there separated groups at all? docs/verdict.md explains the two Monte Carlo tests."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy import ndarray

from harness.analysis.verdict.population import Population
from harness.core.seeds import generator
from harness.core.threads import parallel_map
from harness.geometry import kernels
from harness.geometry.components import leading_scores
from harness.geometry.points import Points, TiledRows
from harness.preparation.ties import normal_quantiles

MAX_ROWS = 10_000  # A group of 0.5% keeps about 50 rows.
COMPONENTS = 10
CENTRES = (2, 4, 8, 16)
SWEEPS = 4  # k-means only proposes lines here, and need not converge.
DRAWS = 99
ENOUGH = 10  # Draws that reach the observed value, after which the answer cannot change.
BATCH = 11
# The null is fitted, so its p-value is approximate; the stronger claim gets the stricter level.
CLUSTERS_LEVEL = 0.01
NONE_LEVEL = 0.05

SENTENCES = {
    "clusters": "There are separated groups: the density has a valley deeper than a single "
    "population gives.",
    "inconclusive": "There is more structure than one normal population gives, but no clear valley "
    "between groups: a tail, outliers, a flat spread or heavy overlap.",
    "none": "The data is consistent with a single population; any clusters are slices of it.",
}


@dataclass(frozen=True)
class MonteCarlo:
    """A statistic, its values on draws from the null, and the p-value."""

    observed: float
    null: tuple[float, ...]
    p_value: float


@dataclass(frozen=True, repr=False)
class Verdict:
    """``p_value`` is against a single population, corrected for the two tests; at least 0.02.

    It rests on ``n_rows`` rows. A test that was not needed is None.
    """

    kind: Literal["clusters", "inconclusive", "none"]
    p_value: float
    sentence: str
    n_rows: int
    valley: MonteCarlo | None = None
    split: MonteCarlo | None = None

    def __repr__(self) -> str:
        return f"Verdict({self.kind!r}, p_value={self.p_value:.2g}: {self.sentence})"


def assess(points: Points, seed: int) -> Verdict:
    points = points.sample(MAX_ROWS, seed)
    n, rng = len(points), generator(seed, "verdict")
    if (population := Population.like(points.X, rng)) is None:
        return Verdict("none", 1.0, "There are too few distinct rows to show any groups.", n)
    valley = _monte_carlo(
        deepest_valley(population.observed, rng),
        lambda rng: deepest_valley(population.draw(rng), rng),
        seed,
    )
    if valley.p_value <= CLUSTERS_LEVEL:
        return Verdict("clusters", 2 * valley.p_value, SENTENCES["clusters"], n, valley)
    split = _monte_carlo(
        tightest_split(population.observed),
        lambda rng: tightest_split(population.normal(rng)),
        seed,
    )
    p_value = min(1.0, 2 * min(valley.p_value, split.p_value))
    kind: Literal["inconclusive", "none"] = "inconclusive" if p_value <= NONE_LEVEL else "none"
    return Verdict(kind, p_value, SENTENCES[kind], n, valley, split)


def _monte_carlo(
    observed: float, draw: Callable[[np.random.Generator], float], seed: int
) -> MonteCarlo:
    """Besag and Clifford's (1991) sequential test."""
    null: list[float] = []
    reached = 0
    for start in range(0, DRAWS, BATCH):
        numbers = range(start, min(start + BATCH, DRAWS))
        for value in parallel_map(lambda number: draw(generator(seed, "null", number)), numbers):
            null.append(value)
            reached += value >= observed
            if reached == ENOUGH:
                return MonteCarlo(observed, tuple(null), ENOUGH / len(null))
    return MonteCarlo(observed, tuple(null), (reached + 1) / (DRAWS + 1))


def deepest_valley(columns: ndarray, rng: np.random.Generator) -> float:
    """The whole search, run alike on the data and on each draw."""
    depths = [kernels.valleys.along_columns(np.sort(columns, axis=1))]
    for view in _views(columns):
        tiles, singles = Points(view).tiles, TiledRows.of(view.astype(np.float32, order="C"))
        for k in (k for k in CENTRES if 5 * k <= len(view)):
            owners, centres, _, _ = kernels.kmeans.search(*singles, rng.random((1, k, 1)), SWEEPS)
            labels = owners[: len(view)].astype(np.int32)
            depths.append(kernels.valleys.between_centres(tiles, labels, centres.astype(float)))
    return max(depths)


def _views(columns: ndarray) -> list[ndarray]:
    """Where to look for valleys: each finds groups that the others miss."""
    scores = leading_scores(columns.T, COMPONENTS)
    views = [scores, scores / scores.std(axis=0)]  # Whitened, for long groups side by side.
    if len(columns) > 2:
        squares = np.square(columns - columns.mean(axis=1, keepdims=True))
        kurtosis = np.mean(squares**2, axis=1) / np.mean(squares, axis=1) ** 2
        # The flattest two columns, for shapes among many columns of noise.
        views += [scores[:, :2], columns[np.argsort(kurtosis, kind="stable")[:2]].T]
    return views


def tightest_split(columns: ndarray) -> float:
    """How much more tightly a column or leading component cuts in two than a normal does."""
    lines = np.sort(np.vstack([columns, leading_scores(columns.T, 2).T]), axis=1)
    return float(1 - np.min(_within(lines) / _within(normal_quantiles(lines.shape[1])[None])))


def _within(ordered: ndarray) -> ndarray:
    """For each sorted line and each cut of it, the share of variance left within the parts."""
    centred, n = ordered - ordered.mean(axis=1, keepdims=True), ordered.shape[1]
    below = np.arange(1, n)
    between = np.cumsum(centred, axis=1)[:, :-1] ** 2 * (n / (below * (n - below)))
    return 1 - between / np.sum(centred**2, axis=1, keepdims=True)
