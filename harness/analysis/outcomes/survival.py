"""Kaplan–Meier curves for each cluster, and the log-rank test between them."""

import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy import ndarray
from scipy import stats

from harness.analysis.outcomes.comparisons import CONFIDENCE, TOO_FEW, Comparison, with_known_values
from harness.analysis.profiles.description import round_step
from harness.analysis.profiles.disclosure import LEAST_ROWS, Groups, decimals_for
from harness.core.cohort import Survival

# Others may see a curve at round times only, since the time of each step is one patient's own.
GRID_STEPS = 300
# A cluster with more distinct times has its curve at this many of them.
OWN_TIMES = 5_000
TIMES_AT_ONCE = 50_000


def compare_survival(survival: Survival, clusters: Groups) -> Comparison:
    """``curves`` has each cluster's at its own times, to the last, and at round times."""
    time, event = survival.time.to_numpy(float), survival.event.to_numpy(float)
    if not (clusters := with_known_values(clusters, ~np.isnan(time + event))):
        return Comparison(pd.DataFrame(), undefined=TOO_FEW)
    times = [np.sort(time[rows]) for rows in clusters.values()]
    events = [np.sort(time[rows][event[rows] == 1]) for rows in clusters.values()]
    horizon = max(own[-LEAST_ROWS:][0] for own in times) or 1.0
    step = round_step(horizon, GRID_STEPS)
    grid = np.round(np.arange(min(max(map(np.max, times)), 10 * horizon) // step + 2) * step, 12)
    curves, groups = [], []
    for (cluster, rows), own, ended in zip(clusters.items(), times, events, strict=True):
        steps = _steps(time[rows], event[rows])
        curves.append(_curve(cluster, steps, own, grid))
        medians = {name.replace("survival", "median"): _median(steps[name]) for name in steps}
        groups.append(
            {"cluster": cluster, "n": len(own), "events": len(ended), **medians}
            | {"decimals": int(decimals_for(np.fmin(horizon, medians["median"]) / 3))}
            | {"private": len(own) < LEAST_ROWS}
            | {"private_after": own[-LEAST_ROWS:][0]}
        )
    return replace(
        _log_rank(pd.DataFrame(groups), times, events),
        curves=pd.concat(curves, ignore_index=True),
        time_name=str(survival.time.name),
        time_unit=survival.unit,
    )


def _steps(time: ndarray, event: ndarray) -> pd.DataFrame:
    """The estimate and its log-log band, by time. The band is undefined at 0 and 1."""
    estimate = stats.ecdf(stats.CensoredData.right_censored(time, event == 0)).sf
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        band = estimate.confidence_interval(CONFIDENCE, method="log-log")
    surviving = estimate.probabilities
    low, high = (
        np.where(surviving % 1, end.probabilities, np.nan) for end in (band.low, band.high)
    )
    columns = {"survival": surviving, "survival_low": low, "survival_high": high}
    return pd.DataFrame(columns, estimate.quantiles)


def _median(curve: pd.Series) -> float:
    """As R prints it: the midpoint where the curve rests on a half and then falls on."""
    reached, passed = (curve.index[curve < 0.5 + slack] for slack in (1e-9, -1e-9))
    if not len(reached):
        return np.nan
    return float(reached[0] + passed[0]) / 2 if len(passed) else float(reached[0])


def _curve(cluster: int, steps: pd.DataFrame, times: ndarray, grid: ndarray) -> pd.DataFrame:
    own = steps.index[np.linspace(0, len(steps) - 1, OWN_TIMES).round().astype(int)]
    # One round time past the last row's, so that a curve at round times also falls to 0.
    moments = np.union1d(own, grid[: grid.searchsorted(times[-1]) + 1])
    curve = steps.reindex(moments, method="ffill").fillna({"survival": 1.0})
    curve.insert(0, "at_risk", _from(times, moments))
    curve = curve.reset_index(names="time").assign(round_time=np.isin(moments, grid))
    curve.insert(0, "cluster", cluster)
    return curve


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
