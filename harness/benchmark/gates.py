"""Thresholds on stored runs, for a user's own CI. docs/comparing.md has the file format."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean
from typing import Any

import yaml

from harness.benchmark.criteria import CRITERIA
from harness.benchmark.current import current_runs, grouped
from harness.benchmark.formats import METRICS
from harness.benchmark.leaderboard import DECIMALS
from harness.benchmark.references import nearest_rows, read_baseline, rivals
from harness.core.checks import require_choice, require_count, require_known, require_number, typed
from harness.core.errors import HarnessError, nearest_name
from harness.store.tracking.runs import BOARD, ROW, StoredRun

BOUNDS = ("min", "max")
REFERENCES = ("no_worse_than", "baseline")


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
    metrics: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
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
            _check_limits(name, limits)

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


def _check_limits(metric: str, limits: Mapping[str, Any]) -> None:
    require_known(limits, (*BOUNDS, *REFERENCES, "margin"), f"{metric}.")
    for key in limits.keys() - REFERENCES:
        require_number(f"{metric}.{key}", limits[key])
    if references := [key for key in REFERENCES if key in limits]:
        require_choice(f"The metric of {references[0]}", metric, list(CRITERIA))
        if not all(isinstance(limits[key], str) for key in references):
            raise HarnessError("no_worse_than takes an algorithm's name, and baseline a file's.")
    elif "margin" in limits:
        raise HarnessError(f"{metric}.margin needs no_worse_than or baseline.")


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


def check(gates: Sequence[Gate], runs: Sequence[StoredRun], folder: Path) -> list[Finding]:
    """Each setting that a gate selects is judged apart, over its own seeds.

    Baselines are looked for from ``folder``.
    """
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
            findings += [
                Finding(ok, f"{name}: {text}") for ok, text in _judge(gate, seeds, current, folder)
            ]
    return findings


def _judge(
    gate: Gate, runs: list[StoredRun], current: list[StoredRun], folder: Path
) -> Iterator[tuple[bool, str]]:
    if failed := [run for run in runs if not run.finished]:
        yield False, f"the run did not finish for {_seeds(failed)}"
    if not (runs := [run for run in runs if run.finished]):
        return
    if len(runs) < gate.min_runs:
        yield False, f"{len(runs)} of the {gate.min_runs} required runs are stored"
    for metric, limits in gate.metrics.items():
        if lacking := [run for run in runs if metric not in run.all_metrics]:
            hint = nearest_name(metric, runs[0].all_metrics) if metric not in METRICS else ""
            yield False, f"{metric} is undefined for {_seeds(lacking)}. {hint}".strip()
            continue
        if bounds := {side: limits[side] for side in BOUNDS if side in limits}:
            yield _judge_bounds(metric, bounds, gate.over, runs)
        if "no_worse_than" in limits:
            yield from _judge_rivals(metric, limits, gate.over, runs, current)
        if "baseline" in limits:
            yield _judge_baseline(metric, limits, runs, folder)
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


def _judge_bounds(
    metric: str, limits: Mapping[str, float], over: str, runs: list[StoredRun]
) -> tuple[bool, str]:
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


def _judge_rivals(
    metric: str,
    limits: Mapping[str, Any],
    over: str,
    runs: list[StoredRun],
    current: list[StoredRun],
) -> Iterator[tuple[bool, str]]:
    """Seed by seed, since each seed of a generated cohort is other data."""
    name = limits["no_worse_than"]
    found = list(rivals(name, runs[0], current))
    if not found and name != runs[0].tags["algorithm"]:
        yield False, f"no run of {name} is stored for the same data and preparation"
    for label, by_seed in found:
        theirs = {seed: run.metrics.get(metric) for seed, run in by_seed.items() if run.finished}
        if lacking := [run for run in runs if theirs.get(run.params["seed"]) is None]:
            yield False, f"{label} has no {metric} for {_seeds(lacking)}"
            continue
        pairs = [(run.metrics[metric], theirs[run.params["seed"]] or 0.0, run) for run in runs]
        if over == "mean":
            own, other = fmean(pair[0] for pair in pairs), fmean(pair[1] for pair in pairs)
            yield _no_worse(metric, own, other, limits, f"of {label}, as means")
        else:
            own, other, run = min(pairs, key=lambda p: CRITERIA[metric].sign * (p[0] - p[1]))
            yield _no_worse(metric, own, other, limits, f"of {label}, at worst, on {_seeds([run])}")


def _judge_baseline(
    metric: str, limits: Mapping[str, Any], runs: list[StoredRun], folder: Path
) -> tuple[bool, str]:
    file = limits["baseline"]
    rows = nearest_rows(read_baseline(folder / file), runs[0])
    if len(rows) != 1:
        return False, f"{file} has {len(rows)} rows for this data and method, and needs one"
    if not isinstance(saved := rows[0].get(metric), int | float):
        return False, f"{file} has no {metric} for this data and method"
    own = fmean(run.metrics[metric] for run in runs)
    return _no_worse(metric, own, saved, limits, f"in {file}, as means")


def _no_worse(
    metric: str, own: float, other: float, limits: Mapping[str, Any], whose: str
) -> tuple[bool, str]:
    margin = limits.get("margin", 0)
    passed = round(CRITERIA[metric].sign * (own - other) + margin, DECIMALS) >= 0
    return passed, f"{metric} is {own:.6g} against {other:.6g} {whose} (margin {margin})"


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
