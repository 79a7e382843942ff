"""Keep a database usable when it is created by many at once, interrupted, moved or outdated."""

import shutil
import subprocess
import sys
from importlib.resources import files
from pathlib import Path
from uuid import uuid4

from filelock import FileLock

from harness.core.errors import HarnessError
from harness.store.tracking.direct import transaction
from harness.store.tracking.location import Location

# On the experiments whose artifacts move with the database. MLflow's own "Default" experiment
# has it only in a store that the harness created.
MOVABLE_ARTIFACTS_TAG = ("harness.artifacts", "beside the database")


class StoreError(HarnessError):
    """The store cannot be reached, read or written."""


def lock(database: Path) -> FileLock:
    return FileLock(database.with_name(f".{database.name}.lock"), is_singleton=True)


def create(database: Path) -> None:
    """Build it under a lock and another name, since a half-built store cannot be repaired."""
    from mlflow.entities import ExperimentTag
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

    database.parent.mkdir(parents=True, exist_ok=True)
    with lock(database):
        if database.exists() and database.stat().st_size:
            return
        for leftover in database.parent.glob(f".{database.name}.partial*"):
            leftover.unlink()
        partial = database.with_name(f".{database.name}.partial-{uuid4().hex}")
        relative = (
            partial.relative_to(Path.cwd()) if partial.is_relative_to(Path.cwd()) else partial
        )
        store = SqlAlchemyStore(Location.sqlite(relative).uri, database.parent.as_uri())
        store.set_experiment_tag("0", ExperimentTag(*MOVABLE_ARTIFACTS_TAG))
        store.engine.dispose()  # Windows refuses to rename a file that is open.
        partial.replace(database)


def require_current(location: Location) -> None:
    """Call this before MLflow opens a database: it would migrate an older one in place."""
    if not location.is_database:
        return
    from alembic.script import ScriptDirectory

    scripts = ScriptDirectory(str(files("mlflow.store.db_migrations")))
    if (schema := _schema(location)) in (None, scripts.get_current_head()):
        return
    if schema and schema not in {script.revision for script in scripts.walk_revisions()}:
        raise StoreError(
            f"The MLflow store at {location} is from a newer MLflow than the one installed here, "
            "and is left as it is. Upgrade MLflow: pip install -U mlflow"
        )
    if not (location.database and _created_here(location.database)):
        raise StoreError(
            f"The MLflow store at {location} is from an older MLflow, and is left as it is, since "
            "that MLflow could not open it after an upgrade. Set MLFLOW_TRACKING_URI to another "
            f"store, or make a backup and run: mlflow db upgrade {location.redact(location.uri)}"
        )
    with lock(location.database):
        if _schema(location) == schema:  # Else another process was quicker.
            backup = shutil.copy2(location.database, f"{location.database}.{schema}.backup")
            print(f"Upgrading the store for this MLflow; its backup is {backup}.", file=sys.stderr)
            upgrade = [sys.executable, "-m", "mlflow", "db", "upgrade", location.uri]
            subprocess.run(upgrade, check=True, capture_output=True)


def _schema(location: Location) -> str | None:
    """MLflow's revision of the tables: None without tables, and empty from before revisions."""
    from alembic.migration import MigrationContext
    from sqlalchemy import NullPool, create_engine, inspect

    with create_engine(location.uri, poolclass=NullPool).connect() as connection:
        if not inspect(connection).has_table("experiments"):
            return None
        return MigrationContext.configure(connection).get_current_revision() or ""


def _created_here(database: Path) -> bool:
    with transaction(database) as connection:
        query = "SELECT 1 FROM experiment_tags WHERE key = ? AND value = ? AND experiment_id = 0"
        return bool(connection.execute(query, MOVABLE_ARTIFACTS_TAG).fetchone())


def relocate(database: Path, artifacts: Path) -> None:
    """Point a moved or copied store at its own artifacts; MLflow keeps absolute addresses."""
    here = artifacts.as_uri()
    with transaction(database) as connection:
        stale = connection.execute(
            "SELECT experiment_id, artifact_location FROM experiments "
            "JOIN experiment_tags USING (experiment_id) "
            "WHERE key = ? AND artifact_location != ?",
            [MOVABLE_ARTIFACTS_TAG[0], here],
        ).fetchall()
    for experiment, there in stale:
        # Its own transaction: SQLite does not wait for a lock in one that began by reading.
        with transaction(database) as connection:
            connection.execute(
                "UPDATE runs SET artifact_uri = :here || substr(artifact_uri, length(:there) + 1) "
                "WHERE experiment_id = :id AND instr(artifact_uri, :there || '/') = 1 "
                "AND instr(artifact_uri, :here || '/') != 1",
                {"here": here, "there": there, "id": experiment},
            )
            connection.execute(
                "UPDATE experiments SET artifact_location = ? WHERE experiment_id = ?",
                [here, experiment],
            )
