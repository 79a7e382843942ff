"""Keep a SQLite store usable when it is created by many at once, interrupted, moved or copied."""

from pathlib import Path
from uuid import uuid4

from filelock import FileLock

from harness.store.tracking.direct import transaction
from harness.store.tracking.location import Location

# On the experiments whose artifacts move with the database.
BESIDE = ("harness.artifacts", "beside the database")


def lock(database: Path) -> FileLock:
    return FileLock(database.with_name(f".{database.name}.lock"))


def create(database: Path) -> None:
    """Build it under a lock and another name, since a half-built store cannot be repaired."""
    from mlflow import MlflowClient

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
        MlflowClient(Location.sqlite(relative).uri).search_experiments(max_results=1)
        with transaction(partial) as connection:  # For MLflow's own "Default" experiment.
            connection.execute(
                "INSERT INTO experiment_tags (key, value, experiment_id) VALUES (?, ?, 0)", BESIDE
            )
        partial.replace(database)


def relocate(database: Path, artifacts: Path) -> None:
    """Point a moved or copied store at its own artifacts; MLflow keeps absolute addresses."""
    here = artifacts.as_uri()
    with transaction(database) as connection:
        stale = connection.execute(
            "SELECT experiment_id, artifact_location FROM experiments "
            "JOIN experiment_tags USING (experiment_id) "
            "WHERE key = ? AND artifact_location != ?",
            [BESIDE[0], here],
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
