"""``harness report``: one report for the stored runs, or one run's anew. Nothing is fitted."""

import sys
from argparse import Namespace
from pathlib import Path

from harness.benchmark.criteria import DEFAULT, criterion
from harness.benchmark.current import grouped
from harness.cli.stored import stored_runs
from harness.core.errors import HarnessError
from harness.report.sweep import SweepReport, is_sweep_report
from harness.store.folder import RESULTS
from harness.store.tracking.location import Location
from harness.store.tracking.store import Store, StoreError

RENAMINGS = ("name", "label", "unit")


def report(options: Namespace) -> int:
    if options.folder is not None:
        return _remake(options)
    if any(getattr(options, kind) for kind in RENAMINGS):
        raise HarnessError("--name, --label and --unit need a run's folder: harness report FOLDER.")
    file, by = _destination(options.output), criterion(options.by or DEFAULT)
    runs, store = stored_runs(options.experiment, options.dataset), Store(Location.of())
    if not (whole := SweepReport(store, runs, by)).boards:
        raise HarnessError(f"There is no finished run in {Location.of()}.")
    whole.write(file)
    print(f"Report: {file}")
    try:
        log_reports(whole)
    except StoreError as error:  # A colleague's store may be read-only.
        print(f"warning: the report was not logged. {error}", file=sys.stderr)
    return 0


def log_reports(whole: SweepReport) -> None:
    """Each experiment gets the report of its own runs."""
    names = {id_: name for name, id_ in whole.store.experiments().items()}
    for own in grouped(whole.runs, lambda run: run.experiment_id):
        part = whole if len(own) == len(whole.runs) else SweepReport(whole.store, own, whole.by)
        part.log(names[own[0].experiment_id])


def _remake(options: Namespace) -> int:
    from harness.sweep.contents import rewrite_report

    if options.output or options.experiment or options.dataset or options.by:
        raise HarnessError("With a run's folder, report takes only --name, --label and --unit.")
    changes = [dict(map(_pair, getattr(options, kind))) for kind in RENAMINGS]
    rewrite_report(options.folder, lambda found: found.renamed(*changes))
    print(f"Report: {options.folder / 'report.html'}")
    return 0


def _pair(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not equals:
        raise HarnessError(f"Cannot read '{text}': write it as in --name 0=Metabolic.")
    return key, value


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
