"""The connection to MLflow: experiments, finding runs, and writing one."""

import json
import sqlite3
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from harness.core.errors import nearest_name
from harness.store.tracking import database, direct, views
from harness.store.tracking.database import StoreError
from harness.store.tracking.location import Location
from harness.store.tracking.runs import REQUESTED_AT, RUN, StoredRun

if TYPE_CHECKING:
    from mlflow import MlflowClient

PAGE = 5000
# A run is RUNNING only while it is being logged. On a server, this long means that it was killed.
ABANDONED_SECONDS = 3600
# The size of each of a run's other artifacts, by which a loss is noticed.
SIZES = "manifest/sizes.json"


@dataclass(frozen=True)
class Entry:
    """A run to write. ``steps`` maps a metric to its values by step.

    ``dataset`` is the data's name and digest.
    """

    name: str
    tags: Mapping[str, str]
    params: Mapping[str, str] = field(default_factory=dict)
    metrics: Mapping[str, float] = field(default_factory=dict)
    steps: Mapping[str, Mapping[int, float]] = field(default_factory=dict)
    artifacts: Mapping[str, bytes] = field(default_factory=dict)
    seconds: float = 0.0
    status: str = "FINISHED"
    dataset: tuple[str, str] | None = None


class Store:
    def __init__(self, location: Location, create: bool = False) -> None:
        self.location, self._file = location, location.database
        self._experiments: dict[str, str] = {}
        self._direct: Path | None = None
        if not (self._file and location.artifacts):
            return
        with self._worded():
            if not (self._file.exists() and self._file.stat().st_size):
                if not create:
                    raise StoreError(
                        f"There are no runs yet: {self._file} does not exist. Run harness in this "
                        "folder first, or set MLFLOW_TRACKING_URI."
                    )
                database.create(self._file)
            self._direct = self._file if direct.is_known(self._file) else None
            # A read-only copy can still be read.
            with nullcontext() if create else suppress(sqlite3.OperationalError):
                database.relocate(self._file, location.artifacts)

    @cached_property
    def _client(self) -> "MlflowClient":
        from mlflow import MlflowClient

        database.require_current(self.location)
        return MlflowClient(self.location.uri)

    def connect(self) -> None:
        """Load MLflow and open the store now, and not when it is first needed."""
        with self._worded():
            _ = self._client

    def experiment_id(self, name: str) -> str:
        """Created if need be, restored if it was deleted, and rid of runs that were killed."""
        if name not in self._experiments:
            with self._writing():
                known = direct.experiments(self._direct) if self._direct else {}
                found = known.get(name) or self._open_experiment(name)
                before = float("inf") if self._file else time.time() - ABANDONED_SECONDS
                running = self._search([found], status="RUNNING")
                self._retire([run for run in running if run.requested_at < before])
            self._experiments[name] = found
        return self._experiments[name]

    def _open_experiment(self, name: str) -> str:
        from mlflow.exceptions import MlflowException

        if (experiment := self._client.get_experiment_by_name(name)) is None:
            folder = self.location.artifacts
            tags = views.experiment_tags() | dict([database.MOVABLE_ARTIFACTS_TAG] * bool(folder))
            try:
                return self._client.create_experiment(
                    name, folder.as_uri() if folder else None, tags
                )
            except MlflowException:  # Another process may have been quicker.
                if (experiment := self._client.get_experiment_by_name(name)) is None:
                    raise
        if experiment.lifecycle_stage == "deleted":
            with suppress(MlflowException):
                self._client.restore_experiment(experiment.experiment_id)
                print(f"Restored the deleted experiment '{name}'.", file=sys.stderr)
        return experiment.experiment_id

    def experiments(self) -> dict[str, str]:
        """Ids by name, newest first."""
        with self._worded():
            if self._direct:
                return direct.experiments(self._direct)
            found = _all_pages(self._client.search_experiments, order_by=["creation_time DESC"])
            return {experiment.name: experiment.experiment_id for experiment in found}

    def chosen_experiments(self, name: str | None) -> list[str]:
        """The id of the named experiment, or of all, newest first."""
        ids = self.experiments()
        if name is not None and name not in ids:
            raise StoreError(f"There is no experiment named '{name}'. {nearest_name(name, ids)}")
        return list(ids.values()) if name is None else [ids[name]]

    def present(self, experiment_id: str, summary_id: str | None = None) -> None:
        """Give the experiment its saved view and description, which links to a summary run."""
        with self._worded():
            tags = self._client.get_experiment(experiment_id).tags
            for key, value in views.changed_tags(tags, experiment_id, summary_id).items():
                self._client.set_experiment_tag(experiment_id, key, value)

    def runs(self, experiment_ids: Sequence[str], run: str | None = None) -> list[StoredRun]:
        """All of this harness's runs, or every attempt at the one with the identity ``run``."""
        with self._worded():
            return self._search(experiment_ids, run)

    def keep(self, experiment: str, run: str) -> str | None:
        """The id of the finished, whole run with this identity, now the latest asked for."""
        experiment_id = self.experiment_id(experiment)
        with self._writing():
            attempts = self._search([experiment_id], run)
            if not (finished := [attempt for attempt in attempts if attempt.finished]):
                return None
            kept = max(finished, key=lambda attempt: attempt.requested_at)
            if not self._is_whole(kept.run_id):
                return None
            if self._direct:
                direct.update_tag(self._direct, kept.run_id, REQUESTED_AT, str(time.time()))
            else:
                self._client.set_tag(kept.run_id, REQUESTED_AT, str(time.time()))
            self._retire([attempt for attempt in attempts if attempt is not kept])
        return kept.run_id

    def write(self, experiment: str, entry: Entry) -> str:
        """Log ``entry`` in place of earlier attempts at the same run. Returns its id."""
        experiment_id = self.experiment_id(experiment)
        with self._writing():
            earlier = self._search([experiment_id], entry.tags[RUN])
            now = time.time()
            run_id = self._client.create_run(
                experiment_id,
                int(1000 * (now - entry.seconds)),
                {**entry.tags, REQUESTED_AT: str(now)},
                entry.name,
            ).info.run_id
            try:
                self._fill(run_id, entry, int(1000 * now))
            except BaseException:
                with suppress(Exception):
                    self._client.set_terminated(run_id, "KILLED")
                raise
            self._client.set_terminated(run_id, entry.status)
            # A failure never displaces a finished result.
            self._retire([r for r in earlier if entry.status == "FINISHED" or not r.finished])
        return run_id

    def artifact(self, run_id: str, path: str) -> bytes:
        with self._worded():
            if folder := self.artifact_folder(run_id):
                return (folder / path).read_bytes()
            with tempfile.TemporaryDirectory() as copy:
                return Path(self._client.download_artifacts(run_id, path, copy)).read_bytes()

    def artifact_folder(self, run_id: str) -> Path | None:
        """If it is beside the database. MLflow would load the whole run to find it."""
        if not (self._direct and (root := self.location.artifacts)):
            return None
        folder = root / run_id / "artifacts"
        return folder if direct.artifact_uri(self._direct, run_id) == folder.as_uri() else None

    def _is_whole(self, run_id: str) -> bool:
        present = dict(self._sizes(run_id))
        with suppress(ValueError):  # The list itself may be cut short.
            if SIZES in present:
                sizes = json.loads(self.artifact(run_id, SIZES))
                return all(present.get(name, -1) in (size, None) for name, size in sizes.items())
        return False

    def _sizes(self, run_id: str, under: str | None = None) -> Iterator[tuple[str, int | None]]:
        if folder := self.artifact_folder(run_id):
            for file in folder.rglob("*"):
                yield file.relative_to(folder).as_posix(), file.stat().st_size
            return
        for item in self._client.list_artifacts(run_id, under):
            yield from (
                self._sizes(run_id, item.path) if item.is_dir else [(item.path, item.file_size)]
            )

    def _search(
        self, experiment_ids: Sequence[str], run: str | None = None, status: str | None = None
    ) -> list[StoredRun]:
        if self._direct:
            return direct.runs(self._direct, experiment_ids, run, status)
        condition = f"tags.`{RUN}` = '{run}'" if run else f"tags.`{RUN}` != ''"
        condition += f" AND attributes.status = '{status}'" if status else ""
        groups = (experiment_ids[i : i + 100] for i in range(0, len(experiment_ids), 100))
        return [
            StoredRun(
                r.info.run_id, r.info.experiment_id, r.info.status,
                r.data.tags, r.data.params, r.data.metrics,
            )
            for ids in groups  # Some servers take no more experiments in one search.
            for r in _all_pages(self._client.search_runs, ids, condition, max_results=PAGE)
        ]  # fmt: skip

    def _fill(self, run_id: str, entry: Entry, timestamp: int) -> None:
        from mlflow.entities import Dataset, DatasetInput, Metric, Param
        from mlflow.exceptions import MlflowException

        series = {**{name: {0: value} for name, value in entry.metrics.items()}, **entry.steps}
        metrics = [
            Metric(name, float(value), timestamp, step)
            for name, values in series.items()
            for step, value in values.items()
        ]
        params = [Param(name, value) for name, value in entry.params.items()]
        self._client.log_batch(run_id, metrics, params)
        if entry.dataset:
            inputs = [DatasetInput(Dataset(*entry.dataset, source_type="code", source="{}"))]
            try:
                self._client.log_inputs(run_id, inputs)
            except MlflowException:  # Another process registered the same data at that moment.
                self._client.log_inputs(run_id, inputs)
        sizes = json.dumps({name: len(content) for name, content in entry.artifacts.items()})
        with tempfile.TemporaryDirectory() as folder:
            for name, content in {**entry.artifacts, SIZES: sizes.encode()}.items():
                Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
                Path(folder, name).write_bytes(content)
            self._client.log_artifacts(run_id, folder)

    def _retire(self, runs: Sequence[StoredRun]) -> None:
        """Move runs to MLflow's Deleted view, from which they can be restored."""
        for run in runs:
            from mlflow.exceptions import MlflowException

            with suppress(MlflowException):  # Another process may have been quicker.
                if run.status == "RUNNING":
                    self._client.set_terminated(run.run_id, "KILLED")
                self._client.delete_run(run.run_id)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        """Processes take turns on SQLite, so none retires a run that another is logging."""
        with self._worded(), database.lock(self._file) if self._file else nullcontext():
            yield

    @contextmanager
    def _worded(self) -> Iterator[None]:
        try:
            yield
        except StoreError:
            raise
        except Exception as error:  # MLflow passes on those of every driver and artifact store.
            self._experiments.clear()  # One may have been deleted.
            cause = self.location.redact(str(error)).strip().partition("\n")[0]
            if "Max retries exceeded" in cause:
                cause = "the server does not answer"
            raise StoreError(f"The MLflow store at {self.location} failed: {cause[:400]}") from None


def _all_pages(search: Callable[..., Any], *arguments: Any, **options: Any) -> Iterator[Any]:
    yield from (page := search(*arguments, **options))
    while page.token:
        yield from (page := search(*arguments, **options, page_token=page.token))
