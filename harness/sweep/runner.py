"""Run one job after another in this process, sharing what they have in common."""

import re
import sys
import time
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from harness.errors import HarnessError
from harness.outputs.folder import RESULTS, RunFolder
from harness.outputs.identity import Identity, cohort_digest, digest
from harness.outputs.record import Record, job_record, title
from harness.preparation import Prepared, prepare
from harness.sweep.outcome import Outcome, Status, explain
from harness.tracking.location import Location
from harness.types.cohort import Cohort
from harness.types.job import Job
from harness.types.protocol import Preparation

if TYPE_CHECKING:
    from harness.tracking.store import Store

# From this many cells, steps are long enough to be announced.
LONG_RUN_CELLS = 500_000


@dataclass
class _Loaded:
    """The latest data set, with its latest preparation. One of each keeps memory flat."""

    key: str
    cohort: Cohort
    digest: str
    prepared: dict[tuple[Preparation, int], Prepared] = field(default_factory=dict)


class Runner:
    """In a ``sweep``, ``output`` is the parent of the runs' folders and not the folder itself."""

    def __init__(self, location: Location, sweep: bool) -> None:
        self.location, self.sweep = location, sweep
        self._loaded: _Loaded | None = None
        self._store: Store | None = None

    @property
    def store(self) -> "Store":
        from harness.tracking.store import Store

        if self._store is None:
            self._store = Store(self.location, create=True)
        return self._store

    def run(self, job: Job) -> Outcome:
        """Never raises for a job's own failure."""
        started = time.perf_counter()
        name, folder = f"{job.dataset} / {job.method.name} / seed {job.seed}", None
        try:
            record, folder = self._plan(job)
            name = title(record)
            with folder.claimed():
                status, record, problem = self._complete(job, record, folder)
        except (Exception, SystemExit) as error:  # A plug-in may raise anything.
            if folder is not None:
                folder.remove_if_unused()
            return Outcome("failed", name, self.location.redact(explain(error)))
        seconds = time.perf_counter() - started
        return Outcome(status, name, problem, folder.path, record, job.experiment, seconds)

    def needs_computing(self, job: Job) -> bool:
        try:
            return job.force or self._plan(job)[1].finished() is None
        except Exception:  # `run` will meet it again, and report it.
            return False

    def _plan(self, job: Job) -> tuple[Record, RunFolder]:
        loaded = self._load(job)
        identity = Identity.of(job, loaded.digest)
        record = job_record(job, loaded.cohort.name, identity)
        words = re.sub(r"[^\w.]+", "-", f"{record['name'][:40]}-{job.method.name[:40]}").strip("-.")
        path = (job.output or RESULTS) / f"{words}-seed{job.seed}-{identity.run[:10]}"
        return record, RunFolder(
            job.output if job.output and not self.sweep else path, identity.run
        )

    def _load(self, job: Job) -> _Loaded:
        key = digest(job.config["dataset"])
        if self._loaded is None or self._loaded.key != key:
            self._loaded = None
            if not isinstance(cohort := job.load(), Cohort):
                raise HarnessError(f"The _target_ of data set {job.dataset} must return a Cohort.")
            self._loaded = _Loaded(key, cohort, cohort_digest(cohort))
        return self._loaded

    def _complete(self, job: Job, planned: Record, folder: RunFolder) -> tuple[Status, Record, str]:
        """The disk comes first, so that a result survives whatever happens to the store."""
        record = None if job.force else folder.finished()
        computed = record is None
        if record is None:
            try:
                self._compute(job, planned, folder)
            except (Exception, SystemExit) as error:
                self._log_failure(job, planned, error)
                raise
            record = folder.finished()
            assert record is not None

        from harness.tracking.entries import finished_entry
        from harness.tracking.store import StoreError

        try:
            if not job.force and self.store.keep(job.experiment, folder.run):
                return "done" if computed else "skipped", record, ""
            self.store.write(job.experiment, finished_entry(record, folder.path))
        except StoreError as error:
            return "unlogged", record, str(error)
        return "done" if computed else "logged", record, ""

    def _compute(self, job: Job, planned: Record, folder: RunFolder) -> None:
        from harness.evaluation import evaluate_prepared
        from harness.sweep.contents import run_files

        loaded = self._load(job)

        def announce(step: str) -> None:
            if loaded.cohort.features.size >= LONG_RUN_CELLS:
                print(f"  {title(planned)}: {step} ...", file=sys.stderr, flush=True)

        if (key := (job.preparation, job.seed)) not in loaded.prepared:
            announce("preparation")
            loaded.prepared.clear()
            loaded.prepared[key] = prepare(loaded.cohort.features, job.preparation)
        result = evaluate_prepared(
            loaded.cohort, loaded.prepared[key], job.method, job.protocol, job.seed, announce
        )
        announce("files")
        folder.write(run_files(job, result, planned), replace=job.force)

    def _log_failure(self, job: Job, planned: Record, error: BaseException) -> None:
        """So that a gate sees the failure, and not an older success."""
        from harness.tracking.entries import failed_entry
        from harness.tracking.store import StoreError

        try:
            self.store.write(job.experiment, failed_entry(planned, error))
        except StoreError:
            return  # The job's own error is the one to report.
