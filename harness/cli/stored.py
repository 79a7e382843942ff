"""The commands that read the store."""

from argparse import Namespace

from harness.benchmark import gates
from harness.core.errors import HarnessError, nearest_name
from harness.store.tracking.location import Location
from harness.store.tracking.runs import StoredRun


def leaderboard(options: Namespace) -> int:
    from harness.benchmark.formats import formatted
    from harness.benchmark.leaderboard import leaderboards

    runs = stored_runs(options.experiment, options.dataset)
    if not (boards := leaderboards(runs)):
        raise HarnessError(f"There is no finished run in {Location.of()}.")
    print(formatted(boards, options.format), end="")
    return 0


def check(options: Namespace) -> int:
    findings = gates.check(gates.read_gates(options.gates), stored_runs(options.experiment))
    failed = sum(not finding.passed for finding in findings)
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
