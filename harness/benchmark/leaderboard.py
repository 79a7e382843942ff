"""Rank methods on each data set by a score that uses no truth."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean, stdev

from harness.benchmark.current import current_runs, grouped
from harness.store.tracking.runs import BOARD, ROW, StoredRun

RANKED_BY = "score"
# Flags that say a partition is not a finding, whatever it scores.
DEGENERATE = {
    "no_valid_trial", "one_cluster", "mostly_noise", "stray_split", "fragmented",
    "coinciding_centres", "collapsed_mixture",
}  # fmt: skip
NOT_SETTINGS = ("seed", "data_digest")


@dataclass(frozen=True, eq=False)
class Row:
    """One method's runs, by seed. ``label`` tells it from other settings of its algorithm."""

    label: str
    runs: tuple[StoredRun, ...]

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

    @cached_property
    def flags(self) -> Counter[str]:
        return Counter(code for run in self.runs for code in run.flags)

    @property
    def n_degenerate(self) -> int:
        return sum(not DEGENERATE.isdisjoint(run.flags) for run in self.runs)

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

    @cached_property
    def verdicts(self) -> Counter[str]:
        """The number of seeds with each verdict."""
        runs = (run for row in self.rows for run in row.runs)
        return Counter({run.params["seed"]: run.tags["verdict"] for run in runs}.values())

    @property
    def verdict(self) -> str:
        """The commonest, and of equals the most cautious."""
        return max(("none", "inconclusive", "clusters"), key=self.verdicts.__getitem__)

    def rank(self, row: Row) -> int | None:
        """None where there are no groups to find, or no seed gave a usable partition."""
        if self.verdict == "none" or row.n_degenerate == len(row.runs):
            return None
        return self.rows.index(row) + 1

    @property
    def ari_lost(self) -> float | None:
        """How far the first method's ARI falls short of the best method's."""
        first = self.rows[0].mean("ari")
        return None if first is None else max(row.mean("ari") or 0.0 for row in self.rows) - first


def leaderboards(runs: Iterable[StoredRun]) -> list[Board]:
    finished = [run for run in current_runs(runs) if run.finished]
    boards = []
    for same_data in grouped(finished, lambda run: (run.tags["dataset"], run.tags["dataset_name"])):
        groups = grouped(same_data, lambda run: run.tags[BOARD])
        tags = same_data[0].tags
        name = " ".join(dict.fromkeys([tags["dataset"], tags["dataset_name"]]))
        titles = _told_apart(name, groups, ("dataset.", "preprocess."))
        boards += [
            Board(tags["dataset"], title, _ranked(group))
            for title, group in zip(titles, groups, strict=True)
        ]
    return sorted(boards, key=lambda board: board.title)


def _ranked(runs: list[StoredRun]) -> tuple[Row, ...]:
    rows = []
    for same_algorithm in grouped(runs, lambda run: run.tags["algorithm"]):
        groups = grouped(same_algorithm, lambda run: run.tags[ROW])
        labels = _told_apart(
            same_algorithm[0].tags["algorithm"], groups, ("algorithm.", "protocol.")
        )
        rows += [
            Row(label, tuple(sorted(group, key=lambda run: int(run.params["seed"]))))
            for label, group in zip(labels, groups, strict=True)
        ]

    def standing(row: Row) -> tuple[float, float, str]:
        score = row.mean(RANKED_BY)
        # Rounded, so that the order of equal partitions does not hang on rounding error.
        order = float("inf") if score is None else -round(score, 9)
        return row.n_degenerate / len(row.runs), order, row.label

    return tuple(sorted(rows, key=standing))


def _told_apart(
    name: str, groups: Sequence[list[StoredRun]], sections: tuple[str, ...]
) -> list[str]:
    """``name`` for each group, followed by the settings in which the groups differ."""
    settings = [
        {k: v for k, v in group[0].params.items() if k.startswith(sections) and k != "dataset.seed"}
        for group in groups
    ]
    keys = sorted({key for own in settings for key in own})
    differing = [key for key in keys if len({own.get(key) for own in settings}) > 1]
    notes = [
        ", ".join(f"{key.partition('.')[2]}={own[key]}" for key in differing if key in own)
        for own in settings
    ]
    return [f"{name} ({note})" if note else name for note in notes]
