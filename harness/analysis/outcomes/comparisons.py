"""One column across the clusters: rates or means, and a test of whether they differ."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from numpy import ndarray
from scipy import stats

from harness.analysis.outcomes.effects import Effects
from harness.analysis.profiles.disclosure import LEAST_ROWS, Groups, decimals_for, level_counts
from harness.core.seeds import generator

CONFIDENCE = 0.95
ALPHA = 0.05
# Below this expected count, the chi-square distribution is a poor guide.
LEAST_EXPECTED = 5
SIMULATED_TABLES = 9_999
TOO_FEW = "fewer than two clusters have known values"
NO_VARIATION = "it does not vary enough"


@dataclass(frozen=True, eq=False)
class Comparison:
    """One outcome across the clusters. ``groups`` has the estimates, with 95% intervals.

    Where no test is possible, ``undefined`` has the reason. ``p_holm`` allows for all the
    outcomes of the run. ``left_out`` names the rows that the test does not have. One patient can
    decide a test through a cluster of under five, so ``p_without_small`` repeats it without those.
    ``curves``, ``time_name`` and ``time_unit`` belong to survival.
    """

    groups: pd.DataFrame
    test: str | None = None
    statistic: float | None = None
    p_value: float | None = None
    p_holm: float | None = None
    undefined: str | None = None
    left_out: tuple[str, ...] = ()
    p_without_small: float | None = None
    effects: Effects | None = None
    curves: pd.DataFrame = field(default_factory=pd.DataFrame)
    time_name: str = ""
    time_unit: str | None = None


def compare(outcome: pd.Series, clusters: Groups, seed: int) -> Comparison:
    """Rates for a categorical or two-valued outcome, and means for any other."""
    if not (clusters := with_known_values(clusters, outcome.notna().to_numpy())):
        return Comparison(pd.DataFrame(), undefined=TOO_FEW)
    return _rates(outcome, clusters, seed) if has_levels(outcome) else _means(outcome, clusters)


def has_levels(outcome: pd.Series) -> bool:
    return isinstance(outcome.dtype, pd.CategoricalDtype) or outcome.nunique() <= 2


def with_known_values(clusters: Groups, known: ndarray) -> Groups:
    kept = {cluster: rows[known[rows]] for cluster, rows in clusters.items()}
    return {cluster: rows for cluster, rows in kept.items() if len(rows)}


def holm(comparisons: dict[str, Comparison]) -> dict[str, Comparison]:
    """With Holm's (1979) step-down correction over those that were tested."""
    tested = sorted((c.p_value, name) for name, c in comparisons.items() if c.p_value is not None)
    corrected, running = dict(comparisons), 0.0
    for place, (p_value, name) in enumerate(tested):
        running = max(running, min(1.0, (len(tested) - place) * p_value))
        corrected[name] = replace(comparisons[name], p_holm=running)
    return corrected


def _means(outcome: pd.Series, clusters: Groups) -> Comparison:
    """A rank test, since clinical measurements are often skewed."""
    samples = [outcome.iloc[rows] for rows in clusters.values()]
    groups = pd.DataFrame(map(_summary, clusters, samples))
    if len(clusters) < 2 or pd.concat(samples).nunique() < 2:
        return Comparison(groups, undefined=TOO_FEW if len(clusters) < 2 else NO_VARIATION)
    test = stats.kruskal(*samples)
    return Comparison(groups, "Kruskal-Wallis", float(test.statistic), float(test.pvalue))


def _summary(cluster: int, values: pd.Series) -> dict[str, float]:
    n, mean, sd = len(values), values.mean(), values.std()
    q1, median, q3 = values.quantile([0.25, 0.5, 0.75])
    margin = stats.t.ppf((1 + CONFIDENCE) / 2, n - 1) * sd / n**0.5
    # Where nearly all rows have one value, the mean gives away those of the others.
    private = n < LEAST_ROWS or 0 < (values != median).sum() < min(LEAST_ROWS, n / 2)
    return {
        "cluster": cluster, "n": n, "mean": mean, "mean_low": mean - margin,
        "mean_high": mean + margin, "sd": sd, "median": median, "q1": q1, "q3": q3,
        "decimals": int(decimals_for(np.array(q3 - q1 or sd or abs(mean)))), "private": private,
    }  # fmt: skip


def _rates(outcome: pd.Series, clusters: Groups, seed: int) -> Comparison:
    each = list(clusters.values())
    table, known = level_counts(outcome, [np.concatenate(each), *each])
    counts, known = table.to_numpy(np.int64)[1:], known[1:]
    count, n = counts.T.ravel(), np.tile(known, table.shape[1])
    low, high = _wilson(count, n)
    groups = pd.DataFrame(
        {
            "cluster": np.tile(list(clusters), table.shape[1]),
            "level": np.repeat(table.columns, len(clusters)),
            **{"n": n, "count": count, "share": count / n, "share_low": low, "share_high": high},
            "private": n < LEAST_ROWS,
        }
    )
    # Levels too rare to be shown still count in the test.
    if (unshown := known - counts.sum(axis=1)).any():
        counts = np.column_stack([counts, unshown])
    if min(counts.shape) < 2:
        return Comparison(groups, undefined=TOO_FEW if len(clusters) < 2 else NO_VARIATION)
    return Comparison(groups, *_independence(counts, seed))


def _wilson(count: ndarray, n: ndarray) -> tuple[ndarray, ndarray]:
    """Wilson's (1927) score interval, which stays sound at rates of 0 and 1."""
    z = stats.norm.ppf((1 + CONFIDENCE) / 2)
    centre, margin = count + z**2 / 2, z * np.sqrt(count * (1 - count / n) + z**2 / 4)
    return (centre - margin) / (n + z**2), (centre + margin) / (n + z**2)


def _independence(counts: ndarray, seed: int) -> tuple[str, float | None, float]:
    """Pearson's test without continuity correction, or an exact one where counts are small."""
    pearson = stats.chi2_contingency(counts, correction=False)
    statistic, expected = float(pearson.statistic), pearson.expected_freq
    if expected.min() >= LEAST_EXPECTED:
        return "chi-square", statistic, float(pearson.pvalue)
    if counts.shape == (2, 2):
        return "Fisher exact", None, float(stats.fisher_exact(counts).pvalue)
    tables = stats.random_table(counts.sum(axis=1), counts.sum(axis=0)).rvs(
        SIMULATED_TABLES, random_state=generator(seed, "tables")
    )
    simulated = np.einsum("tij,tij,ij->t", tables, tables, 1 / expected) - counts.sum()
    as_extreme = int(np.sum(simulated >= statistic - 1e-7))
    return "Monte Carlo chi-square", statistic, (as_extreme + 1) / (SIMULATED_TABLES + 1)
