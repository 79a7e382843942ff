"""Keep a SQLite store usable when it is created by many at once, interrupted, moved or copied."""

import sqlite3
from contextlib import closing
from pathlib import Path
from uuid import uuid4

from filelock import FileLock

from harness.tracking.location import Location

WAIT_SECONDS = 60


def create(database: Path) -> None:
    """Build it under a lock and another name, since a half-built store cannot be repaired."""
    from mlflow import MlflowClient

    database.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(database.with_name(f".{database.name}.lock")):
        if database.exists() and database.stat().st_size:
            return
        for leftover in database.parent.glob(f".{database.name}.partial*"):
            leftover.unlink()
        partial = database.with_name(f".{database.name}.partial-{uuid4().hex}")
        relative = (
            partial.relative_to(Path.cwd()) if partial.is_relative_to(Path.cwd()) else partial
        )
        MlflowClient(Location.sqlite(relative).uri).search_experiments(max_results=1)
        partial.replace(database)


def relocate(database: Path, artifacts: Path) -> None:
    """Point a moved or copied store at its own artifacts; MLflow keeps absolute addresses."""
    here = artifacts.as_uri()
    with closing(sqlite3.connect(database, timeout=WAIT_SECONDS)) as connection, connection:
        stale = connection.execute(
            "SELECT experiment_id, artifact_location FROM experiments "
            "JOIN experiment_tags USING (experiment_id) "
            "WHERE key = 'harness.artifacts' AND artifact_location != ?",
            [here],
        ).fetchall()
        for experiment, there in stale:
            connection.execute(
                "UPDATE runs SET artifact_uri = ? || substr(artifact_uri, ?) "
                "WHERE experiment_id = ?",
                [here, len(there) + 1, experiment],
            )
            connection.execute(
                "UPDATE experiments SET artifact_location = ? WHERE experiment_id = ?",
                [here, experiment],
            )
