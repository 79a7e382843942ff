"""Run one job after another in this process, sharing what they have in common."""

import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, cast

from harness.core.cohort import Cohort
from harness.core.errors import HarnessError
from harness.core.job import Job
from harness.core.protocol import Preparation
from harness.core.shared import Shared
from harness.core.threads import thread_count
from harness.preparation import Prepared, prepare
from harness.store.folder import RECORD, RESULTS, RunFolder, folder_words
from harness.store.formats import read_json
from harness.store.identity import Identity, cohort_digest, digest
from harness.store.record import Record, job_record, title
from harness.store.tracking.background import BackgroundStore
from harness.store.tracking.entries import board_of, failed_entry, finished_entry, uploads
from harness.store.tracking.location import Location
from harness.store.tracking.runs import BOARD
from harness.store.tracking.store import Entry, Store, StoreError
from harness.sweep.outcome import Outcome, explain

# From this many cells, steps are long enough to be announced.
LONG_RUN_CELLS = 500_000
# A store that is slow to fail is left alone for this many times as long.
PATIENCE = 10
UNREADABLE = "UnreadableData"


@dataclass
class _Loaded:
    """The latest data set, with its latest preparation. One of each keeps memory flat."""

    key: str
    cohort: Cohort
    digest: str
    given: dict[str, Any]
    prepared: dict[tuple[Preparation, int], tuple[Prepared, Shared]] = field(default_factory=dict)


class Runner:
    """In a ``sweep``, ``output`` is the parent of the runs' folders and not the folder itself.

    ``on_answer`` gets each new record before its figures are drawn and it is stored.
    """

    def __init__(
        self,
        location: Location,
        sweep: bool,
        on_answer: Callable[[Record], object] = lambda record: None,
    ) -> None:
        self.location, self.sweep, self._on_answer = location, sweep, on_answer
        self._loaded: _Loaded | None = None
        self._background: BackgroundStore | None = None
        self._sources: dict[str, str] = {}
        self._outage = (0.0, "")  # Until when, and why.

    @cached_property
    def store(self) -> Store:
        return cast(Store, self._background) or Store(self.location, create=True)

    def close(self) -> None:
        if self._background:
            self._background.close()

    def run(self, job: Job) -> Outcome:
        """The disk comes first, so that a result survives whatever happens to the store."""
        return self.log(job, self.compute(job))

    def compute(self, job: Job) -> Outcome:
        """See that the run is in its folder. Never raises for a job's own failure."""
        started, name, computing = time.perf_counter(), _title(job), False
        planned = None
        try:
            planned, folder = self._plan(job)
            name = _title(job, planned)
            with folder.claimed():
                if job.force or (record := folder.finished()) is None:
                    computing = True
                    self._open_store_meanwhile(job)
                    folder.write(self._files(job, planned), replace=job.force)
                    record = read_json(folder.path / RECORD)
        except (Exception, SystemExit) as error:  # A plug-in may raise anything.
            problem = self.location.redact(explain(error))
            kind = UNREADABLE if planned is None else type(error).__name__ * computing
            return Outcome("failed", name, problem, error=kind)
        seconds = time.perf_counter() - started
        return Outcome(
            "done" if computing else "skipped",
            name, "", folder.path, record, job.experiment, seconds, folder.run,
        )  # fmt: skip

    def log(self, job: Job, outcome: Outcome) -> Outcome:
        """See that the store has what ``compute`` gave, in this process or another."""
        if outcome.stored or not (outcome.ok or outcome.error):
            return outcome
        started = time.monotonic()
        until, problem = self._outage
        if started >= until:
            try:
                return replace(self._log(job, outcome), stored=True)
            except StoreError as error:
                problem, waited = str(error), time.monotonic() - started
                self._outage = (started + PATIENCE * waited * (waited > 1), problem)
            except Exception as error:
                problem = f"{outcome.title}: {explain(error)}. force=true makes its files anew."
        return replace(outcome, status="unlogged", problem=problem) if outcome.ok else outcome

    def lost(self, job: Job, problem: str) -> Outcome:
        """For a job whose worker never answered."""
        if not self.needs_computing(job):
            return self.run(job)
        return self.log(job, Outcome("failed", _title(job), problem, error="WorkerLost"))

    def needs_computing(self, job: Job) -> bool:
        try:
            return job.force or self._plan(job)[1].finished() is None
        except Exception:  # `run` will meet it again, and report it.
            return False

    def _open_store_meanwhile(self, job: Job) -> None:
        """For a single run with a core to spare; a sweep spreads the cost over its runs."""
        if not self.sweep and thread_count() > 1 and "mlflow" not in sys.modules:
            self._background = BackgroundStore(self.location, job.experiment)

    def _plan(self, job: Job) -> tuple[Record, RunFolder]:
        loaded = self._load(job)
        identity = Identity.of(job, loaded.digest, self._source(job, loaded))
        record = job_record(job, loaded.cohort.name, identity)
        words = folder_words(record["name"], job.method.name)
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
            given = {column: read() for column, read in job.given.items()}
            content = [cohort_digest(cohort), *(labels.tolist() for labels in given.values())]
            self._loaded = _Loaded(key, cohort, digest(content) if given else content[0], given)
        return self._loaded

    def _source(self, job: Job, loaded: _Loaded) -> str:
        """A generator may read a file, so only what it gives tells whether it has changed."""
        if not job.config["dataset"].get("seed"):
            return loaded.digest
        if (key := digest({**job.config["dataset"], "seed": 0})) not in self._sources:
            self._sources[key] = cohort_digest(job.load(seed=0))
        return self._sources[key]

    def _log(self, job: Job, outcome: Outcome) -> Outcome:
        if outcome.error == UNREADABLE:
            self._outdate(job)
            return outcome
        if outcome.record is None or outcome.folder is None:
            # So that a gate sees the failure, and not an older success.
            planned = self._plan(job)[0]
            entry = failed_entry(_title(job, planned), planned, outcome.error)
            self.store.write(job.experiment, entry)
            return replace(outcome, experiment=job.experiment, run=planned["identity"]["run"])
        with (folder := RunFolder(outcome.folder, outcome.run)).claimed():
            if not job.force and self.store.keep(job.experiment, outcome.run):
                return outcome
            # What a user has added to a file is theirs, and must not leave the machine.
            files = folder.as_written(uploads(outcome.record["files"]).values())
            files = files or self._files(job, self._plan(job)[0])
            entry = finished_entry(outcome.title, outcome.record, files)
            self.store.write(job.experiment, _with_picture(entry))
        return replace(outcome, status="logged") if outcome.status == "skipped" else outcome

    def _outdate(self, job: Job) -> None:
        """Data that no longer loads has changed, so its earlier runs must not pass a gate."""
        if self.location.database and not self.location.database.exists():
            return
        board, stored = (
            board_of(job.dataset, job.config),
            self.store.runs(self.store.chosen_experiments(None)),
        )
        if earlier := next((run for run in stored if run.tags.get(BOARD) == board), None):
            identity = Identity.of(job, UNREADABLE, UNREADABLE)
            record = job_record(job, earlier.tags["dataset_name"], identity)
            self.store.write(job.experiment, failed_entry(_title(job), record, UNREADABLE))

    def _files(self, job: Job, planned: Record) -> dict[str, bytes]:
        from harness.analysis import evaluate_prepared
        from harness.sweep.contents import RunContents

        loaded = self._load(job)

        def announce(step: str) -> None:
            if loaded.cohort.features.size >= LONG_RUN_CELLS:
                print(f"  {title(planned)}: {step} ...", file=sys.stderr, flush=True)

        if (key := (job.preparation, job.seed)) not in loaded.prepared:
            announce("preparation")
            loaded.prepared.clear()
            loaded.prepared[key] = prepare(loaded.cohort.features, job.preparation), Shared()
        prepared, shared = loaded.prepared[key]
        method = job.method
        if method.estimator is None and not method.candidates:
            method = replace(method, labels=loaded.given[method.fixed["column"]])
        result = evaluate_prepared(
            loaded.cohort, prepared, method, job.protocol, job.seed, announce, shared
        )
        contents = RunContents(job, result, planned, shared)
        self._on_answer(contents.record)
        announce("files")
        return contents.files()


def _title(job: Job, record: Record | None = None) -> str:
    name = title(record) if record else f"{job.dataset} / {job.method.name} / seed {job.seed}"
    return " / ".join(filter(None, [name, job.variant]))


def _with_picture(entry: Entry) -> Entry:
    """When runs are compared, MLflow shows only top-level files, and no run's name above them."""
    from harness.report.figures.caption import captioned

    pictures = {
        name.replace("plots/pca", "clusters"): captioned(image, entry.name)
        for name, image in entry.artifacts.items()
        if name.startswith("plots/pca.")
    }
    return replace(entry, artifacts={**entry.artifacts, **pictures})
