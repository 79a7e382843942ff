"""Methods across data sets: mean ranks, and which differences are beyond chance (Demšar 2006)."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from operator import itemgetter
from statistics import fmean, median

import numpy as np
from numpy import ndarray
from scipy import stats

from harness.benchmark.criteria import Criterion, is_degenerate
from harness.benchmark.current import (
    board_key,
    current_runs,
    data_name,
    grouped,
    settings,
    titled,
)
from harness.benchmark.leaderboard import DECIMALS, commonest, verdicts
from harness.store.tracking.runs import BOARD, ROW, StoredRun

ALPHA = 0.05
GENERATED = "harness.cohorts.generated."
Runs = list[StoredRun]


@dataclass(frozen=True)
class Estimate:
    """A mean over data sets, with its 95% t interval if there are several."""

    mean: float
    low: float | None
    high: float | None

    @classmethod
    def of(cls, values: ndarray, least: float = -np.inf, most: float = np.inf) -> "Estimate":
        mean = float(values.mean())
        if len(values) < 2:
            return cls(mean, None, None)
        reach = stats.t.isf(ALPHA / 2, len(values) - 1) * values.std(ddof=1) / len(values) ** 0.5
        return cls(mean, float(max(least, mean - reach)), float(min(most, mean + reach)))


@dataclass(frozen=True)
class Standing:
    """One method. It has a value on ``n_datasets``, and ``false_alarms`` on ``n_null`` runs."""

    algorithm: str
    label: str
    rank: Estimate | None
    value: Estimate | None
    n_datasets: int
    wins: int
    seconds: float | None
    false_alarms: int
    n_null: int
    tuned: bool


@dataclass(frozen=True)
class Friedman:
    """The test, and Nemenyi's critical difference, of the methods that were run on everything."""

    mean_ranks: Mapping[str, float]
    statistic: float | None
    p_value: float
    critical_difference: float

    @property
    def within_chance(self) -> float:
        """The widest difference in mean rank that tells no pair apart."""
        if self.p_value >= ALPHA:
            return np.inf
        return self.critical_difference if len(self.mean_ranks) > 2 else 0.0

    def beaten_by(self, label: str) -> list[str]:
        limit = self.mean_ranks.get(label, np.inf) + self.within_chance
        return [other for other, rank in self.mean_ranks.items() if rank > limit]


@dataclass(frozen=True)
class Overall:
    """``standings`` are best first. The lists of names are of data sets."""

    by: Criterion
    standings: list[Standing]
    test: Friedman | None
    ranked: list[str]
    without_groups: list[str]
    left_out: list[str]
    null_verdicts: Counter[str]

    @property
    def compares(self) -> bool:
        """Whether it says more than one leaderboard does."""
        return len(self.ranked) > 1 and len(self.standings) > 1


def overall(runs: Iterable[StoredRun], by: Criterion) -> Overall:
    current = current_runs(runs)
    methods = _merged(current, ROW, _algorithm, "algorithm.")
    method_of = {run: label for label, own in methods.items() for run in own}
    ranked, null, left_out = {}, {}, []
    for name, own in _merged(current, BOARD, data_name, "dataset.").items():
        alone = len({method_of[run] for run in own}) == 1 and len(methods) > 2
        if _has_no_groups(own):
            null[name] = own
        elif alone or all(by.value(run) is None for run in own):
            left_out.append(name)
        else:
            ranked[name] = own

    # Each is data sets × methods.
    table = np.array([_scores(own, methods, method_of, by) for own in ranked.values()], float)
    values, has_value, was_run = table.reshape(len(ranked), len(methods), 3).transpose(2, 0, 1)
    order = np.where(has_value, -by.sign * values.round(DECIMALS), np.inf)
    ranks = stats.rankdata(order, axis=1)
    wins = (order == order.min(axis=1, keepdims=True, initial=np.inf)) & (has_value > 0)
    compared, on_null = ({run for own in part.values() for run in own} for part in (ranked, null))
    standings = []
    for j, (label, own) in enumerate(methods.items()):
        seconds = [run.metrics["seconds/fit"] for run in own if run in compared and run.finished]
        tried = [run for run in own if run in on_null]
        standing = Standing(
            algorithm=_algorithm(own[0]),
            label=label,
            rank=Estimate.of(ranks[:, j], 1, len(methods)) if ranked else None,
            value=Estimate.of(values[:, j], *by.limits) if ranked else None,
            n_datasets=int(has_value[:, j].sum()),
            wins=int(wins[:, j].sum()),
            seconds=median(seconds) if seconds else None,
            false_alarms=sum(not is_degenerate(run) for run in tried),
            n_null=len(tried),
            tuned=any(map(by.tuned, own)),
        )
        standings.append(standing)
    standings.sort(
        key=lambda s: (
            (s.rank.mean, -by.sign * s.value.mean) if s.rank and s.value else (),
            s.false_alarms / s.n_null if s.n_null else 1,
            s.label,
        )
    )
    complete = was_run.all(axis=0)
    labels = [label for label, whole in zip(methods, complete, strict=True) if whole]
    said = sum((verdicts(r for r in own if r.finished) for own in null.values()), Counter[str]())
    test = _friedman(order[:, complete], labels)
    return Overall(by, standings, test, list(ranked), list(null), left_out, said)


def _algorithm(run: StoredRun) -> str:
    return run.tags["algorithm"]


def _merged(
    runs: Runs, tag: str, name: Callable[[StoredRun], str], section: str
) -> dict[str, Runs]:
    """The runs by name and one section of their settings, whatever their other settings."""
    merged: dict[object, Runs] = {}
    for group in grouped(runs, lambda run: run.tags[tag]):
        key = name(group[0]), frozenset(settings(group[0], (section,)).items())
        merged.setdefault(key, []).extend(group)
    return dict(sorted(titled(list(merged.values()), name, (section,)), key=itemgetter(0)))


def _has_no_groups(runs: Runs) -> bool:
    """Generated without any, or found to have none. Data with a truth is always ranked."""
    finished = [run for run in runs if run.finished]
    if not finished or any("ari" in run.metrics for run in finished):
        return False
    generated = finished[0].params.get("dataset._target_", "").startswith(GENERATED)
    return generated or commonest(verdicts(finished)) == "none"


def _scores(
    runs: Runs, methods: Iterable[str], method_of: Mapping[StoredRun, str], by: Criterion
) -> list[tuple[float, bool, bool]]:
    """On one data set, each method's mean, whether it has any value, and whether it was run.

    The mean is over the seeds and preparations that most methods were given, so that extra seeds
    for a few cost the others nothing. A gap there counts as the worst value.
    """
    cases = [
        {method_of[own[0]]: own for own in grouped(case, method_of.__getitem__)}
        for case in grouped(runs, _case)
    ]
    majority = min(len(set().union(*cases)) // 2 + 1, max(map(len, cases)))
    cases, worst = [case for case in cases if len(case) >= majority], by.worst(runs)
    scores = []
    for label in methods:
        values = [[by.value(run) for run in case.get(label, [])] for case in cases]
        means = [fmean([worst if v is None else v for v in own] or [worst]) for own in values]
        scores.append(
            (fmean(means), any(v is not None for own in values for v in own), all(values))
        )
    return scores


def _case(run: StoredRun) -> tuple[object, ...]:
    return board_key(run), run.params["seed"], run.params.get("dataset.seed")


def _friedman(order: ndarray, labels: Sequence[str]) -> Friedman | None:
    """With two methods, Friedman's test is the sign test, which is made exactly."""
    n, k = order.shape
    if n < 2 or k < 2:
        return None
    ranks, statistic = stats.rankdata(order, axis=1), None
    if np.ptp(ranks) == 0:
        p_value = 1.0
    elif k == 2:
        p_value = stats.binomtest(int(sum(ranks[:, 0] == 1)), int(np.sum(ranks == 1))).pvalue
    else:
        statistic, p_value = map(float, stats.friedmanchisquare(*ranks.T))
    difference = stats.studentized_range.isf(ALPHA, k, np.inf) * (k * (k + 1) / (12 * n)) ** 0.5
    mean_ranks = sorted(zip(ranks.mean(axis=0).tolist(), labels, strict=True))
    by_label = {label: rank for rank, label in mean_ranks}
    return Friedman(by_label, statistic, float(p_value), float(difference))
