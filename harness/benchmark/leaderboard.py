"""Rank methods on each data set, by default by a score that uses no truth."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean, stdev

from harness.benchmark.criteria import CRITERIA, DEFAULT, Criterion
from harness.benchmark.current import (
    BOARD_SETTINGS,
    board_key,
    current_runs,
    data_name,
    grouped,
    titled,
)
from harness.store.tracking.runs import DETECTABLE_GAP, ROW, StoredRun

NOT_SETTINGS = ("seed", "data_digest")
# Rounded, so that equal partitions tie whatever the rounding error.
DECIMALS = 9


@dataclass(frozen=True, eq=False)
class Row:
    """One method's finished runs, by seed. ``label`` tells it from others of its algorithm."""

    label: str
    runs: tuple[StoredRun, ...]
    n_failed: int = 0

    @property
    def algorithm(self) -> str:
        return self.runs[0].tags["algorithm"]

    def values(self, metric: str) -> list[float]:
        return [run.metrics[metric] for run in self.runs if metric in run.metrics]

    def mean(self, metric: str) -> float | None:
        """Over the seeds for which the metric is defined."""
        return fmean(values) if (values := self.values(metric)) else None

    def spread(self, metric: str) -> float | None:
        return stdev(values) if len(values := self.values(metric)) > 1 else None

    def standing(self, by: Criterion) -> tuple[float, float]:
        """Smaller is better: the share of seeds without a value, and then the mean."""
        n_valued = sum(by.value(run) is not None for run in self.runs)
        mean = self.mean(by.key)
        order = float("inf") if mean is None else -by.sign * round(mean, DECIMALS)
        return 1 - n_valued / (len(self.runs) + self.n_failed), order

    @cached_property
    def flags(self) -> Counter[str]:
        return Counter(code for run in self.runs for code in run.flags)

    @cached_property
    def typical(self) -> StoredRun:
        """The first seed that found the commonest number of clusters."""
        counts = Counter(run.metrics["n_clusters"] for run in self.runs)
        return max(self.runs, key=lambda run: counts[run.metrics["n_clusters"]])

    @property
    def params(self) -> dict[str, str]:
        """Those of the typical seed."""
        params = self.typical.params.items()
        return {k: v for k, v in sorted(params) if "." not in k and k not in NOT_SETTINGS}


@dataclass(frozen=True, eq=False)
class Board:
    """The methods on one data set under one preparation, best first."""

    dataset: str
    title: str
    rows: tuple[Row, ...]
    by: Criterion

    @cached_property
    def runs(self) -> list[StoredRun]:
        return [run for row in self.rows for run in row.runs]

    @cached_property
    def verdicts(self) -> Counter[str]:
        return verdicts(self.runs)

    @cached_property
    def verdict(self) -> str:
        return commonest(self.verdicts)

    @property
    def detectable_gap(self) -> float | None:
        """The distance, in sd, from which two equal groups would have shown on every seed."""
        gaps = [run.tags.get(DETECTABLE_GAP) for run in self.runs if run.tags["verdict"] == "none"]
        return max(map(float, filter(None, gaps))) if gaps and all(gaps) else None

    def rank(self, row: Row) -> int | None:
        """Ties share one. None where no groups were found, or no seed gave a usable value."""
        standing = self._standings[row]
        if (self.verdict == "none" and not self.by.uses_truth) or standing[0] == 1:
            return None
        return 1 + sum(other < standing for other in self._standings.values())

    @cached_property
    def _standings(self) -> dict[Row, tuple[float, float]]:
        return {row: row.standing(self.by) for row in self.rows}

    @property
    def ari_lost(self) -> float | None:
        """How far the first method's ARI falls short of the best method's."""
        first = self.rows[0].mean("ari")
        return None if first is None else max(row.mean("ari") or 0.0 for row in self.rows) - first


def verdicts(finished: Iterable[StoredRun]) -> Counter[str]:
    """The number of seeds with each verdict."""
    return Counter({run.params["seed"]: run.tags["verdict"] for run in finished}.values())


def commonest(counts: Counter[str]) -> str:
    """Of equals, the most cautious verdict."""
    return max(("none", "inconclusive", "clusters"), key=counts.__getitem__)


def leaderboards(runs: Iterable[StoredRun], by: Criterion = CRITERIA[DEFAULT]) -> list[Board]:
    groups = _with_results(grouped(current_runs(runs), board_key))
    boards = [
        Board(group[0].tags["dataset"], title, _ranked(group, by), by)
        for title, group in titled(groups, data_name, BOARD_SETTINGS)
    ]
    return sorted(boards, key=lambda board: natural_order(board.title))


def natural_order(title: str) -> list[str | float]:
    """So that n=200 comes before n=1000."""
    return [float(p) if i % 2 else p for i, p in enumerate(re.split(r"(\d+\.?\d*)", title))]


def _ranked(runs: list[StoredRun], by: Criterion) -> tuple[Row, ...]:
    groups, rows = _with_results(grouped(runs, lambda run: run.tags[ROW])), []
    for label, group in titled(groups, lambda r: r.tags["algorithm"], ("algorithm.", "protocol.")):
        finished = sorted((r for r in group if r.finished), key=lambda r: int(r.params["seed"]))
        rows.append(Row(label, tuple(finished), len(group) - len(finished)))
    return tuple(sorted(rows, key=lambda row: (row.standing(by), row.label)))


def _with_results(groups: list[list[StoredRun]]) -> list[list[StoredRun]]:
    return [group for group in groups if any(run.finished for run in group)]
