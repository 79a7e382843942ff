"""Do the clusters differ in columns that took no part in making them?"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy import ndarray
from scipy import stats

from harness.analysis.profiles.disclosure import LEAST_ROWS, Groups, level_counts
from harness.analysis.profiles.moments import column_statistics, decimals
from harness.core.seeds import generator

CONFIDENCE = 0.95
ALPHA = 0.05
# Below this expected count, the chi-square distribution is a poor guide.
LEAST_EXPECTED = 5
SIMULATED_TABLES = 9_999
TOO_FEW = f"fewer than two clusters have {LEAST_ROWS} known values"
NO_VARIATION = "it does not vary enough"


@dataclass(frozen=True, eq=False)
class Comparison:
    """One outcome across the clusters. ``groups`` has the estimates, with 95% intervals.

    Where no test is possible, ``undefined`` has the reason. ``p_holm`` allows for all the
    outcomes of the run.
    """

    groups: pd.DataFrame
    test: str | None = None
    statistic: float | None = None
    p_value: float | None = None
    p_holm: float | None = None
    undefined: str | None = None


def compare(outcome: pd.Series, clusters: Groups, seed: int) -> Comparison:
    """Rates for a categorical or two-valued outcome, and means for any other."""
    if not (clusters := with_known_values(clusters, outcome.notna().to_numpy())):
        return Comparison(pd.DataFrame(), undefined=TOO_FEW)
    categorical = isinstance(outcome.dtype, pd.CategoricalDtype) or outcome.nunique() <= 2
    return _rates(outcome, clusters, seed) if categorical else _means(outcome, clusters)


def with_known_values(clusters: Groups, known: ndarray) -> Groups:
    kept = {cluster: rows[known[rows]] for cluster, rows in clusters.items()}
    return {cluster: rows for cluster, rows in kept.items() if len(rows) >= LEAST_ROWS}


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
    found = column_statistics(outcome.to_frame(), _all_then_each(clusters))
    names = ("n", "mean", "sd", "median", "q1", "q3")
    groups = pd.DataFrame(
        {"cluster": list(clusters)} | {name: found[name][1:, 0] for name in names}
    )
    margin = stats.t.ppf((1 + CONFIDENCE) / 2, groups["n"] - 1) * groups["sd"] / groups["n"] ** 0.5
    groups.insert(3, "mean_low", groups["mean"] - margin)
    groups.insert(4, "mean_high", groups["mean"] + margin)
    groups["decimals"] = decimals(found)[0]
    if len(clusters) < 2 or not found["sd"][0, 0]:
        return Comparison(groups, undefined=TOO_FEW if len(clusters) < 2 else NO_VARIATION)
    test = stats.kruskal(*(outcome.to_numpy()[rows] for rows in clusters.values()))
    return Comparison(groups, "Kruskal-Wallis", float(test.statistic), float(test.pvalue))


def _rates(outcome: pd.Series, clusters: Groups, seed: int) -> Comparison:
    table, known = level_counts(outcome, _all_then_each(clusters))
    counts, known = table.to_numpy(np.int64)[1:], known[1:]
    count, n = counts.T.ravel(), np.tile(known, table.shape[1])
    low, high = _wilson(count, n)
    groups = pd.DataFrame(
        {
            "cluster": np.tile(list(clusters), table.shape[1]),
            "level": np.repeat(table.columns, len(clusters)),
            **{"n": n, "count": count, "share": count / n, "share_low": low, "share_high": high},
        }
    )
    # Levels too rare to be shown still count in the test.
    if (unshown := known - counts.sum(axis=1)).any():
        counts = np.column_stack([counts, unshown])
    if min(counts.shape) < 2:
        return Comparison(groups, undefined=TOO_FEW if len(clusters) < 2 else NO_VARIATION)
    return Comparison(groups, *_independence(counts, seed))


def _all_then_each(clusters: Groups) -> list[ndarray]:
    return [np.concatenate(list(clusters.values())), *clusters.values()]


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
