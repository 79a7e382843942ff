"""``harness report``: one report for the stored runs. Nothing is fitted again."""

import sys
from argparse import Namespace
from pathlib import Path

from harness.benchmark.current import grouped
from harness.cli.stored import stored_runs
from harness.core.errors import HarnessError
from harness.report.sweep import is_sweep_report, log_summary, members, sweep_files
from harness.store.folder import RESULTS
from harness.store.tracking.location import Location
from harness.store.tracking.store import Store, StoreError
from harness.store.whole import write_whole


def report(options: Namespace) -> int:
    file = _destination(options.output)
    if not (runs := members(stored_runs(options.experiment, options.dataset))):
        raise HarnessError(f"There is no finished run in {Location.of()}.")
    store = Store(Location.of())
    files = sweep_files(store, runs)
    write_whole(file, files["report.html"])
    print(f"Report: {file}")
    try:
        names = {id_: name for name, id_ in store.experiments().items()}
        for own in grouped(runs, lambda run: run.experiment_id):
            name = options.experiment or names[own[0].experiment_id]
            log_summary(store, name, own, files if len(own) == len(runs) else None)
    except StoreError as error:  # A colleague's store may be read-only.
        print(f"warning: the report was not logged. {error}", file=sys.stderr)
    return 0


def _destination(output: Path | None) -> Path:
    file = (output or RESULTS).expanduser()
    if output is None or file.is_dir():
        file /= "report.html"
    if file.exists() and not is_sweep_report(file):
        raise HarnessError(
            f"{file} exists and is not a sweep's report, so it is left as it is. "
            "Name another file with -o."
        )
    return file
