"""Kaplan–Meier curves for each cluster, and the log-rank test between them."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from numpy import ndarray
from scipy import stats

from harness.analysis.outcomes.comparisons import CONFIDENCE, TOO_FEW, Comparison, with_known_values
from harness.analysis.profiles.description import round_step
from harness.analysis.profiles.disclosure import LEAST_ROWS, Groups, decimals_for
from harness.core.cohort import Survival

# Curves are given at round times, since the time of each step is one patient's own.
GRID_STEPS = 300
TIMES_AT_ONCE = 50_000


def compare_survival(survival: Survival, clusters: Groups) -> tuple[Comparison, pd.DataFrame]:
    """The comparison, and each cluster's curve for as long as five of its rows are at risk."""
    time, event = survival.time.to_numpy(float), survival.event.to_numpy(float)
    if not (clusters := with_known_values(clusters, ~np.isnan(time + event))):
        return Comparison(pd.DataFrame(), undefined=TOO_FEW), pd.DataFrame()
    times = [np.sort(time[rows]) for rows in clusters.values()]
    events = [np.sort(time[rows][event[rows] == 1]) for rows in clusters.values()]
    horizon = max(own[-LEAST_ROWS] for own in times) or 1.0
    step = round_step(horizon, GRID_STEPS)
    grid = np.round(np.arange(horizon // step + 1) * step, 12)
    curves, medians = [], []
    for (cluster, rows), own in zip(clusters.items(), times, strict=True):
        estimate = stats.ecdf(stats.CensoredData.right_censored(time[rows], event[rows] == 0)).sf
        curves.append(_curve(cluster, estimate, own, grid[grid <= own[-LEAST_ROWS]]))
        halved = estimate.quantiles[estimate.probabilities <= 0.5 + 1e-12]
        medians.append(halved[0] if len(halved) and halved[0] <= own[-LEAST_ROWS] else np.nan)
    groups = pd.DataFrame(
        {
            "cluster": list(clusters),
            "n": list(map(len, times)),
            "events": list(map(len, events)),
            "median": medians,
            "decimals": decimals_for(np.array(horizon / 3)),
        }
    )
    return _log_rank(groups, times, events), pd.concat(curves, ignore_index=True)


def _curve(cluster: int, estimate: Any, times: ndarray, grid: ndarray) -> pd.DataFrame:
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        band = estimate.confidence_interval(CONFIDENCE, method="log-log")  # NaN at 0 and 1.
    surviving = estimate.evaluate(grid)
    low, high = (
        np.where(surviving % 1, end.evaluate(grid), np.nan) for end in (band.low, band.high)
    )
    return pd.DataFrame(
        {
            "cluster": cluster,
            "time": grid,
            "at_risk": _from(times, grid),
            "survival": surviving,
            "survival_low": low,
            "survival_high": high,
        }
    )


def _from(ascending: ndarray, moments: ndarray) -> ndarray:
    """How many values are at least each moment."""
    return len(ascending) - np.searchsorted(ascending, moments)


def _log_rank(groups: pd.DataFrame, times: list[ndarray], events: list[ndarray]) -> Comparison:
    """Mantel's (1966) test for any number of groups; SciPy's takes only two."""
    if len(times) < 2:
        return Comparison(groups, undefined=TOO_FEW)
    moments, deaths = np.unique(np.concatenate(events), return_counts=True)
    expected, covariance = np.zeros(len(times)), np.zeros((len(times), len(times)))
    for start in range(0, len(moments), TIMES_AT_ONCE):
        part = slice(start, start + TIMES_AT_ONCE)
        at_risk = np.array([_from(own, moments[part]) for own in times])
        n, d = at_risk.sum(axis=0), deaths[part]
        shares, weights = at_risk / n, d * (n - d) / np.maximum(n - 1, 1)
        expected += shares @ d
        covariance += np.diag(shares @ weights) - (shares * weights) @ shares.T
    groups.insert(3, "expected_events", expected)
    # A cluster with nobody at risk at any event takes a degree of freedom with it.
    if not (freedom := np.linalg.matrix_rank(covariance, rtol=1e-10, hermitian=True)):
        return Comparison(groups, undefined="no event occurs while two clusters are at risk")
    excess = groups["events"].to_numpy() - expected
    statistic = float(excess @ np.linalg.pinv(covariance, rtol=1e-10, hermitian=True) @ excess)
    return Comparison(groups, "log-rank", statistic, float(stats.chi2.sf(statistic, freedom)))
