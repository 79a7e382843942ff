"""Where a method breaks: its scores against any numeric setting that the runs vary."""

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from operator import itemgetter
from statistics import fmean, stdev
from typing import Any

from harness.benchmark.criteria import Criterion
from harness.benchmark.current import current_runs, data_name, grouped, settings, told_apart
from harness.store.tracking.runs import BOARD, ROW, StoredRun

DATA = ("dataset.", "preprocess.")
METHOD = ("algorithm.", "protocol.")


@dataclass(frozen=True)
class Point:
    """The mean and standard deviation over seeds, where the setting is ``x``."""

    x: float
    mean: float
    sd: float
    n_runs: int


@dataclass(frozen=True)
class Curves:
    """On the data ``title``, each method's runs by the value of ``setting``."""

    setting: str
    title: str
    methods: Mapping[str, Mapping[float, list[StoredRun]]]

    def lines(self, by: Criterion) -> dict[str, list[Point]]:
        """A run without a value counts as the worst, so that breaking down shows as a fall."""
        runs = [run for line in self.methods.values() for own in line.values() for run in own]
        worst = by.worst(runs)
        judged = {run.tags[BOARD] for run in runs if by.key in run.metrics or not by.uses_truth}

        def point(x: float, own: list[StoredRun]) -> Point:
            values = [worst if (value := by.value(run)) is None else value for run in own]
            return Point(x, fmean(values), stdev(values) if values[1:] else 0.0, len(values))

        lines = {
            label: [point(x, line[x]) for x in sorted(line) if line[x][0].tags[BOARD] in judged]
            for label, line in self.methods.items()
        }
        return {label: points for label, points in lines.items() if points}


def curves(runs: Iterable[StoredRun]) -> Iterator[Curves]:
    for same_data in grouped(current_runs(runs), data_name):
        groups = grouped(same_data, lambda run: (run.tags[BOARD], run.tags[ROW]))
        described = [(dict(_flat(settings(own[0], DATA + METHOD))), own) for own in groups]
        numbers: dict[str, set[float]] = {}
        for values, _ in described:
            for key in (key for key, value in values.items() if type(value) in (int, float)):
                numbers.setdefault(key, set()).add(values[key])
        for key in sorted(key for key, seen in numbers.items() if len(seen) > 1):
            yield from _against(key, described, data_name(same_data[0]))


def _against(
    key: str, described: list[tuple[dict[str, Any], list[StoredRun]]], name: str
) -> Iterator[Curves]:
    """Runs lie on one line only if nothing but ``key`` and the seed differs."""
    lines: dict[tuple[frozenset, str, frozenset], dict[float, list[StoredRun]]] = {}
    for values, own in described:
        if type(values.get(key)) in (int, float):
            data, method = (
                frozenset((k, str(v)) for k, v in values.items() if k != key and k.startswith(part))
                for part in (DATA, METHOD)
            )
            lines.setdefault((data, own[0].tags["algorithm"], method), {})[values[key]] = own
    lines = {place: line for place, line in lines.items() if len(line) > 1}
    panels = list(dict.fromkeys(data for data, _, _ in lines))
    for title, panel in zip(told_apart([(name, dict(p)) for p in panels]), panels, strict=True):
        places = sorted((place for place in lines if place[0] == panel), key=itemgetter(1))
        labels = told_apart([(algorithm, dict(method)) for _, algorithm, method in places])
        yield Curves(key, title, {label: lines[p] for label, p in zip(labels, places, strict=True)})


def _flat(section: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """MLflow keeps numbers, and sections below the second level, as JSON."""
    for key, value in section.items():
        with suppress(ValueError, TypeError):
            value = json.loads(value)
        if isinstance(value, dict):
            yield from _flat(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value
