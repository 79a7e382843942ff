"""``harness NAME=VALUE ...``: one run, or a sweep."""

import shutil
import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

from harness.cli.launchers import chosen_launcher
from harness.config.composer import Composer
from harness.config.sweeps import swept_keys
from harness.core.errors import HarnessError
from harness.store.tracking.location import Location
from harness.sweep.outcome import Outcome

if TYPE_CHECKING:
    from harness.core.job import Job
    from harness.sweep.runner import Runner

WORDS = {
    "done": "run",
    "skipped": "already finished and skipped",
    "logged": "logged from disk",
    "unlogged": "not logged",
    "failed": "failed",
}


def run(options: Namespace) -> int:
    if options.version:
        print(f"cluster-harness {version('cluster-harness')}")
        return 0
    composer = Composer(options.config_dir, options.config_name)
    multirun = options.multirun or composer.declares_sweep(options.overrides)
    sweep = composer.expand(options.overrides, multirun)
    if options.info:
        composer.show_info(options.info, sweep[0])
        return 0
    if options.cfg:
        print(composer.shown(options.cfg, options.package, options.resolve, sweep[0]), end="")
        return 0
    if options.resolve or options.package:
        raise HarnessError("--resolve and --package need --cfg.")
    if options.jobs is not None and (options.jobs < 1 or not multirun):
        raise HarnessError("--jobs takes a number of at least 1, and needs -m.")
    launcher = chosen_launcher(composer, sweep[0], options.jobs)
    if launcher and not multirun:
        raise HarnessError("A launcher runs sweeps; put -m in the command.")
    jobs, n_invalid = _valid_jobs(composer, sweep)
    if not multirun:
        if len(jobs) > 1:
            raise HarnessError(
                f"The folder or the given columns make {len(jobs)} runs. Put -m in the command to "
                "sweep over them, or name one."
            )
        return _single(jobs[0])

    from harness.cli.launch import Sweep
    from harness.sweep.runner import Runner

    runner = Runner(Location.of(), sweep=True)
    outcomes = Sweep(runner, jobs).run(launcher) + [Outcome("failed", "")] * n_invalid
    try:
        _compare(runner, outcomes, jobs[0].output)
    except HarnessError as error:
        if not any(outcome.status == "unlogged" for outcome in outcomes):  # Else told below.
            print(f"error: {error}", file=sys.stderr)
        return _conclude(outcomes) or 1
    return _conclude(outcomes)


def _valid_jobs(composer: Composer, sweep: list[list[str]]) -> tuple[list["Job"], int]:
    """A mistake that spares some jobs is reported at once, and those jobs still run."""
    jobs, mistakes, swept = [], Counter[str](), swept_keys(sweep)
    for overrides in sweep:
        try:
            jobs += composer.jobs(overrides, swept)
        except HarnessError as error:
            mistakes[str(error)] += 1
    if not jobs:
        raise HarnessError(next(iter(mistakes)))
    for mistake, count in mistakes.items():
        print(f"error in {count} of {len(sweep)} jobs: {mistake}", file=sys.stderr)
    return jobs, mistakes.total()


def _single(job: "Job") -> int:
    from harness.cli.summary import run_summary
    from harness.sweep.runner import Runner

    answered = False

    def answer(record: dict[str, Any]) -> None:
        nonlocal answered
        if not answered:
            print(run_summary(record), flush=True)
        answered = True

    runner = Runner(Location.of(), sweep=False, on_answer=answer)
    outcome = runner.run(job)
    runner.close()
    if outcome.record is None:
        raise HarnessError(outcome.problem)
    answer(outcome.record)
    if outcome.status == "skipped":
        print("Already finished, so skipped; force=true runs it again.")
    print(f"Files: {outcome.folder}")
    return _close([outcome])


def _compare(runner: "Runner", outcomes: Sequence[Outcome], folder: Path | None) -> None:
    """Print the sweep's leaderboards, and write and log its report."""
    from harness.benchmark.formats import formatted
    from harness.cli.report import log_reports
    from harness.report.sweep import SweepReport, is_sweep_report
    from harness.store.folder import RESULTS
    from harness.store.tracking.runs import RUN

    wanted = {(outcome.experiment, outcome.run) for outcome in outcomes if outcome.stored}
    runs = [
        run
        for name in sorted({name for name, _ in wanted if name})
        for run in runner.store.runs([runner.store.experiment_id(name)])
        if (name, run.tags[RUN]) in wanted
    ]
    if not runs or not (report := SweepReport(runner.store, runs)).boards:
        return
    print("\n" + formatted(report.boards, "text"), flush=True)
    if len(report.boards) > 1:
        from harness.benchmark import overall, overall_formats

        if (across := overall.overall(report.runs, report.by)).compares:
            print(overall_formats.formatted(across, "text"), flush=True)
    file = (folder or RESULTS) / "report.html"
    if file.exists() and not is_sweep_report(file):
        file = file.with_stem(f"sweep-{report.identity[:10]}")
    report.write(file)
    print(f"Report: {file}", flush=True)
    log_reports(report)


def _conclude(outcomes: Sequence[Outcome]) -> int:
    counts = Counter(outcome.status for outcome in outcomes)
    print(
        f"{len(outcomes)} jobs: "
        + ", ".join(f"{n} {WORDS[key]}" for key, n in counts.items())
        + "."
    )
    for outcome in outcomes:
        if outcome.status == "failed" and outcome.problem:
            print(f"error: {outcome.title}: {outcome.problem}", file=sys.stderr)
    return _close(outcomes)


def _close(outcomes: Sequence[Outcome]) -> int:
    if unlogged := [outcome for outcome in outcomes if outcome.status == "unlogged"]:
        print(
            f"error: {unlogged[0].problem}\nThe results are safe on disk. Repeat the command to "
            "log them; nothing is computed twice.",
            file=sys.stderr,
        )
    elif any(outcome.ok for outcome in outcomes):
        print(f"To compare runs and see their plots in MLflow: {_own_command()} ui")
    return 0 if all(outcome.ok for outcome in outcomes) else 1


def _own_command() -> str:
    """How this program was called, since a virtual environment may not be on the PATH."""
    return "harness" if shutil.which("harness") or sys.argv[0].endswith(".py") else sys.argv[0]
