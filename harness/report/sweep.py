"""A sweep's report, made from the store alone, and the summary run that holds it."""

import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from urllib.parse import urlencode

from harness.benchmark.current import current_runs
from harness.benchmark.leaderboard import leaderboards
from harness.store.formats import FORMAT_VERSION
from harness.store.identity import digest
from harness.store.tracking.runs import FORMAT, RUN, StoredRun
from harness.store.tracking.store import Entry, Store

SIGNATURE = b'<meta name="generator" content="cluster-harness sweep report">'
# As many as fit in a run's description.
LINKED_RUNS = 60


def members(runs: Iterable[StoredRun]) -> list[StoredRun]:
    """The runs that a leaderboard would rank, which leaves out summary runs."""
    return [run for run in current_runs(runs) if run.finished]


def sweep_files(store: Store, runs: Sequence[StoredRun]) -> dict[str, bytes]:
    """``report.html`` and its tables, by relative path."""
    from harness.report.boards import board_files  # Not needed to skip a finished sweep.

    return board_files(store, leaderboards(runs))


def log_summary(
    store: Store,
    experiment: str,
    runs: Sequence[StoredRun],
    files: Mapping[str, bytes] | None = None,
) -> None:
    """Log the report of ``runs`` as a run that is never ranked, unless it is there already.

    ``files`` saves making the report again.
    """
    runs = members(runs)
    identity = digest(["summary", sorted(run.run_id for run in runs)])
    if not runs or store.keep(experiment, identity):
        return
    datasets = sorted({run.tags["dataset_name"] for run in runs})
    name = f"summary / {', '.join(datasets)[:120]} / {len(runs)} run{'s' * (len(runs) > 1)}"
    tags = {RUN: identity, FORMAT: str(FORMAT_VERSION), "mlflow.note.content": _description(runs)}
    entry = Entry(name, tags, artifacts=files or sweep_files(store, runs))
    store.present(store.experiment_id(experiment), store.write(experiment, entry))


def is_sweep_report(file: Path) -> bool:
    with file.open("rb") as stream:
        return SIGNATURE in stream.read(300)


def _description(runs: Sequence[StoredRun]) -> str:
    """In a long sweep, the link takes first seeds before later ones, and the best methods first."""
    places = {
        run: (seed, rank)
        for board in leaderboards(runs)
        for rank, row in enumerate(board.rows)
        for seed, run in enumerate(row.runs)
    }
    linked = sorted(places, key=places.__getitem__)[:LINKED_RUNS]
    query = {
        "runs": [run.run_id for run in linked],
        "experiments": sorted({run.experiment_id for run in linked}),
    }
    address = urlencode({key: json.dumps(ids, separators=(",", ":")) for key, ids in query.items()})
    which = f"{len(linked)} of the {len(runs)}" if len(linked) < len(runs) else "the"
    return (
        f"[Compare {which} runs of this sweep](#/compare-runs?{address})\n\n"
        "The sweep's report is report.html, under Artifacts."
    )
