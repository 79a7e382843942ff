"""A sweep's report, made from the store alone, and the summary run that holds it."""

import json
from collections.abc import Callable, Iterable
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

from harness.benchmark.criteria import CRITERIA, DEFAULT, Criterion
from harness.benchmark.current import current_runs
from harness.benchmark.formats import escaped
from harness.benchmark.leaderboard import leaderboards
from harness.store.formats import FORMAT_VERSION
from harness.store.identity import code_digest, digest
from harness.store.tracking.runs import FORMAT, RUN, StoredRun
from harness.store.tracking.store import Entry, Store
from harness.store.tracking.views import DESCRIPTION_TAG, report_page
from harness.store.whole import write_whole

SIGNATURE = b'<meta name="generator" content="cluster-harness sweep report">'
# As many as fit in a run's description.
COMPARED_RUNS = 60
LINKED_RUNS = 20


class SweepReport:
    """Nothing is drawn until it is needed, so that a finished sweep repeats quickly."""

    def __init__(
        self, store: Store, runs: Iterable[StoredRun], by: Criterion = CRITERIA[DEFAULT]
    ) -> None:
        self.store, self.runs, self.by = store, current_runs(runs), by
        self.boards = leaderboards(self.runs, by)
        self.identity = digest(["summary", by.key, sorted(run.run_id for run in self.runs)])

    def write(self, file: Path) -> None:
        """With links to each run's own report, unless ``file`` holds just this already."""
        stamp = f"<!-- {digest([self.identity, code_digest(), file.resolve()])} -->".encode()
        if not (file.is_file() and file.read_bytes().endswith(stamp)):
            write_whole(file, self._page(self._linker(file.parent)) + stamp)

    def log(self, experiment: str) -> None:
        """As a run that is never ranked, unless it is there already."""
        if not self.boards or self.store.keep(experiment, self.identity):
            return
        n_runs = sum(len(board.runs) for board in self.boards)
        datasets = ", ".join(sorted({run.tags["dataset_name"] for run in self.runs}))
        name = f"summary / {datasets[:120]} / {n_runs} run{'s' * (n_runs > 1)}"
        tags = {RUN: self.identity, FORMAT: str(FORMAT_VERSION), DESCRIPTION_TAG: self._description}
        files = {path: text.encode() for path, text in self._parts[1].items()}
        # MLflow shows a page in a frame that no link can leave, so the description has the links.
        entry = Entry(name, tags, artifacts=files | {"report.html": self._page(None)})
        self.store.present(
            self.store.experiment_id(experiment), self.store.write(experiment, entry)
        )

    @cached_property
    def _parts(self) -> tuple[dict[str, Any], dict[str, str]]:
        from harness.report.boards import board_parts
        from harness.report.overview import overview

        values, tables = board_parts(self.store, self.boards)
        more_values, more_tables = overview(self.runs, self.by)
        return values | more_values, tables | more_tables

    def _page(self, link: Callable[[StoredRun], str | None] | None) -> bytes:
        from harness.report.pages import fill

        return fill("sweep.html", link=link, **self._parts[0]).encode()

    def _linker(self, folder: Path) -> Callable[[StoredRun], str | None]:
        """To a run's folder beside the report, or else to the store's copy."""
        beside = {file.parent.name[-10:]: file for file in folder.glob("*/report.html")}

        def link(run: StoredRun) -> str | None:
            if file := beside.get(run.tags[RUN][:10]):
                return quote(file.relative_to(folder).as_posix())
            if stored := self.store.artifact_folder(run.run_id):
                return (stored / "report.html").as_uri()
            server = self.store.location.web_address
            return server and f"{server}/{report_page(run.experiment_id, run.run_id)}"

        return link

    @property
    def _description(self) -> str:
        """In a long sweep, first seeds come before later ones, and the best methods first."""
        places = {
            run: (seed, rank)
            for board in self.boards
            for rank, row in enumerate(board.rows)
            for seed, run in enumerate(row.runs)
        }
        runs = sorted(places, key=places.__getitem__)[:COMPARED_RUNS]
        query = {
            "runs": [run.run_id for run in runs],
            "experiments": sorted({run.experiment_id for run in runs}),
        }
        address = urlencode({k: json.dumps(ids, separators=(",", ":")) for k, ids in query.items()})
        which = f"{len(runs)} of the {len(places)}" if len(runs) < len(places) else "the"
        links = ", ".join(
            f"[{_name(run)}]({report_page(run.experiment_id, run.run_id)})"
            for run in runs[:LINKED_RUNS]
        )
        return (
            f"[Compare {which} runs of this sweep](#/compare-runs?{address})\n\n"
            f"The sweep's report is report.html, under Artifacts. Its leading runs: {links}"
        )


def is_sweep_report(file: Path) -> bool:
    with file.open("rb") as stream:
        return SIGNATURE in stream.read(300)


def _name(run: StoredRun) -> str:
    return escaped(f"{run.tags['dataset_name'][:24]} / {run.tags['algorithm'][:24]}")
