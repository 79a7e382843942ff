"""Thresholds on stored runs, for a user's own CI. docs/comparing.md has the file format."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean
from typing import Any

import yaml

from harness.benchmark.current import current_runs, grouped
from harness.benchmark.formats import METRICS
from harness.core.checks import require_choice, require_count, require_known, require_number, typed
from harness.core.errors import HarnessError, nearest_name
from harness.store.tracking.runs import BOARD, ROW, StoredRun


@dataclass(frozen=True)
class Finding:
    passed: bool
    message: str

    def __str__(self) -> str:
        return f"{'ok  ' if self.passed else 'FAIL'} {self.message}"


@dataclass(frozen=True)
class Gate:
    dataset: str | None = None
    algorithm: str | None = None
    where: Mapping[str, Any] = field(default_factory=dict)
    metrics: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    verdict: str | None = None
    without_flags: Sequence[str] = ()
    over: str = "each"
    min_runs: int = 1

    def __post_init__(self) -> None:
        require_choice("over", self.over, ("each", "mean"))
        require_count("min_runs", self.min_runs)
        if self.verdict is not None:
            require_choice("verdict", self.verdict, ("clusters", "inconclusive", "none"))
        if not isinstance(self.where, Mapping) or not isinstance(self.metrics, Mapping):
            raise HarnessError("where and metrics each take pairs, such as {seed: 0}.")
        if not isinstance(self.without_flags, list | tuple):
            raise HarnessError("without_flags takes a list, such as [tiny_cluster].")
        if not (self.metrics or self.verdict or self.without_flags):
            raise HarnessError("It checks nothing; give it metrics, a verdict or without_flags.")
        for name, limits in self.metrics.items():
            if not isinstance(limits, Mapping) or not limits:
                raise HarnessError(f"{name} needs a limit, such as {{min: 0.5}}.")
            require_known(limits, ("min", "max"), f"{name}.")
            for side, limit in limits.items():
                require_number(f"{name}.{side}", limit)

    def __str__(self) -> str:
        conditions = "".join(f" {key}={value}" for key, value in self.where.items())
        return f"{self.dataset or 'any data set'} / {self.algorithm or 'any algorithm'}{conditions}"

    def selects(self, run: StoredRun) -> bool:
        return (
            (
                self.dataset is None
                or str(self.dataset) in (run.tags["dataset"], run.tags["dataset_name"])
            )
            and self.algorithm in (None, run.tags["algorithm"])
            and all(_same(run.params.get(key), value) for key, value in self.where.items())
        )


def read_gates(file: Path) -> list[Gate]:
    try:
        content = yaml.load(file.read_bytes(), _StrictLoader)
    except yaml.YAMLError as error:
        raise HarnessError(f"{file} is not valid YAML: {' '.join(str(error).split())}") from None
    entries = content.get("gates") if isinstance(content, dict) and len(content) == 1 else None
    if not isinstance(entries, list) or not entries:
        raise HarnessError(f"{file} must hold one key, `gates`, with a list of at least one gate.")
    gates = []
    for number, entry in enumerate(entries, 1):
        try:
            if not isinstance(entry, dict):
                raise HarnessError("A gate is a list item with dataset, algorithm and metrics.")
            gates.append(typed(Gate, entry, ""))
        except HarnessError as error:
            raise HarnessError(f"{file}, gate {number}: {error}") from None
    return gates


def check(gates: Sequence[Gate], runs: Sequence[StoredRun]) -> list[Finding]:
    """Each setting that a gate selects is judged apart, over its own seeds."""
    current, findings = current_runs(runs), []
    for gate in gates:
        selected = [run for run in current if gate.selects(run)]
        if not selected:
            findings.append(
                Finding(False, f"{gate}: no run is stored for the current data and code")
            )
        for seeds in grouped(selected, lambda run: (run.tags[BOARD], run.tags[ROW])):
            tags = seeds[0].tags
            name = f"{tags['dataset_name']} / {tags['algorithm']}"
            findings += [Finding(ok, f"{name}: {text}") for ok, text in _judge(gate, seeds)]
    return findings


def _judge(gate: Gate, runs: list[StoredRun]) -> Iterator[tuple[bool, str]]:
    if failed := [run for run in runs if not run.finished]:
        yield False, f"the run did not finish for {_seeds(failed)}"
    if not (runs := [run for run in runs if run.finished]):
        return
    if len(runs) < gate.min_runs:
        yield False, f"{len(runs)} of the {gate.min_runs} required runs are stored"
    for metric, limits in gate.metrics.items():
        yield _judge_metric(metric, limits, gate.over, runs)
    if gate.verdict:
        other = [run for run in runs if run.tags["verdict"] != gate.verdict]
        found = f"is {other[0].tags['verdict']} for {_seeds(other)}, not" if other else "is"
        yield not other, f"verdict {found} {gate.verdict}"
    for code in gate.without_flags:
        flagged = [run for run in runs if code in run.flags]
        yield (
            not flagged,
            f"flag {code} is " + (f"set for {_seeds(flagged)}" if flagged else "not set"),
        )


def _judge_metric(
    metric: str, limits: Mapping[str, float], over: str, runs: list[StoredRun]
) -> tuple[bool, str]:
    if lacking := [run for run in runs if metric not in run.all_metrics]:
        hint = nearest_name(metric, runs[0].all_metrics) if metric not in METRICS else ""
        return False, f"{metric} is undefined for {_seeds(lacking)}. {hint}".strip()

    def within(value: float) -> bool:
        return limits.get("min", value) <= value <= limits.get("max", value)

    wanted = ", ".join(f"{side} {limit}" for side, limit in limits.items())
    values = [run.all_metrics[metric] for run in runs]
    if over == "mean":
        return within(fmean(values)), f"mean {metric} is {fmean(values):.6g} ({wanted})"
    misses = [run for run in runs if not within(run.all_metrics[metric])]
    shown = [run.all_metrics[metric] for run in misses] or values
    span = " to ".join(dict.fromkeys(f"{value:.6g}" for value in (min(shown), max(shown))))
    return not misses, f"{metric} is {span} for {_seeds(misses or runs)} ({wanted})"


def _seeds(runs: Sequence[StoredRun]) -> str:
    seeds = sorted(int(run.params["seed"]) for run in runs)
    return f"seed{'s' * (len(seeds) > 1)} {', '.join(map(str, seeds))}"


def _same(stored: str | None, wanted: Any) -> bool:
    """MLflow keeps parameters as text. A null asks for one that was not set."""
    if stored is None or isinstance(wanted, str):
        return stored == wanted
    try:
        return bool(json.loads(stored) == wanted)
    except ValueError:
        return False


class _StrictLoader(yaml.SafeLoader):
    """Plain YAML keeps the last of two equal keys, which would drop a threshold unseen."""

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        keys = [key.value for key, _ in node.value]
        if repeated := next((key for key in keys if keys.count(key) > 1), None):
            raise yaml.YAMLError(f"'{repeated}' appears twice near line {node.start_mark.line + 1}")
        return super().construct_mapping(node, deep)
