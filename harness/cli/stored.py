"""The commands that read the store."""

from argparse import Namespace

from harness.core.errors import HarnessError, nearest_name
from harness.store.tracking.location import Location
from harness.store.tracking.runs import StoredRun


def leaderboard(options: Namespace) -> int:
    from harness.benchmark import formats
    from harness.benchmark.criteria import DEFAULT, criterion
    from harness.benchmark.current import current_runs
    from harness.benchmark.leaderboard import leaderboards

    by = criterion(options.by or DEFAULT)
    runs = current_runs(stored_runs(options.experiment, options.dataset))
    if not any(run.finished for run in runs):
        raise HarnessError(f"There is no finished run in {Location.of()}.")
    if options.by and not any(by.key in run.metrics for run in runs):
        remedy = " It needs a data set with a truth: dataset.truth=COLUMN." * by.uses_truth
        raise HarnessError(f"No stored run has the metric {by.key}.{remedy}")
    if options.overall:
        from harness.benchmark import overall, overall_formats

        print(overall_formats.formatted(overall.overall(runs, by), options.format), end="")
    else:
        print(formats.formatted(leaderboards(runs, by), options.format), end="")
    return 0


def check(options: Namespace) -> int:
    from harness.benchmark import gates

    wanted = gates.read_gates(options.gates)
    findings = gates.check(wanted, stored_runs(options.experiment), options.gates.parent)
    failed = sum(not finding.passed for finding in findings)
    if not findings:
        raise HarnessError("The gates check nothing: each compares a method with itself.")
    print(*findings, f"{len(findings) - failed} of {len(findings)} checks passed.", sep="\n")
    return 1 if failed else 0


def ui(options: Namespace) -> int:
    from harness.store.tracking.ui import serve

    return serve(Location.of(), options.experiment, options.port)


def stored_runs(experiment: str | None, dataset: str | None = None) -> list[StoredRun]:
    from harness.store.tracking.store import Store

    store = Store(Location.of())
    runs = store.runs(store.chosen_experiments(experiment))
    if dataset is None:
        return runs
    names = {run: {run.tags.get("dataset"), run.tags.get("dataset_name")} for run in runs}
    if not (chosen := [run for run in runs if dataset in names[run]]):
        hint = nearest_name(dataset, sorted(filter(None, set().union(*names.values()))))
        raise HarnessError(f"No run is stored for a data set named '{dataset}'. {hint}")
    return chosen
