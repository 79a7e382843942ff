"""Look up runs in a SQLite store without MLflow.

Importing MLflow takes longer than a whole repeated sweep or leaderboard does this way, and its
search builds an object for every value. Any schema that is not listed goes through MLflow.
"""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from harness.store.tracking.runs import RUN, StoredRun

WAIT_SECONDS = 60
# The revisions of MLflow's tables that these queries are tested on.
SCHEMAS = {"a8f7c2d654e9"}  # MLflow 3.19


@contextmanager
def transaction(database: Path) -> Iterator[sqlite3.Connection]:
    uri = f"{database.as_uri()}?mode=rw"  # Never creates the file.
    with closing(sqlite3.connect(uri, timeout=WAIT_SECONDS, uri=True)) as connection, connection:
        connection.execute("BEGIN")
        yield connection


def is_known(database: Path) -> bool:
    with transaction(database) as connection:
        tables = connection.execute("SELECT 1 FROM sqlite_master WHERE name = 'alembic_version'")
        return bool(tables.fetchone()) and any(
            schema in SCHEMAS for (schema,) in connection.execute("SELECT * FROM alembic_version")
        )


def experiments(database: Path) -> dict[str, str]:
    """Ids by name, newest first, without the deleted."""
    with transaction(database) as connection:
        return dict(
            connection.execute(
                "SELECT name, CAST(experiment_id AS TEXT) FROM experiments "
                "WHERE lifecycle_stage = 'active' ORDER BY creation_time DESC, experiment_id"
            )
        )


def runs(
    database: Path, experiment_ids: Sequence[str], run: str | None, status: str | None
) -> list[StoredRun]:
    """As MLflow's search would give them, in its order."""
    with transaction(database) as connection:

        def values(table: str, run_id: str, value: str = "value") -> dict:
            query = f"SELECT key, {value} FROM {table} WHERE run_uuid = ?"
            return dict(connection.execute(query, [run_id]))

        found = connection.execute(
            "SELECT run_uuid, experiment_id, status FROM tags JOIN runs USING (run_uuid) "
            "WHERE key = ? AND value = coalesce(?, value) AND status = coalesce(?, status) "
            "AND lifecycle_stage = 'active' ORDER BY start_time DESC, run_uuid",
            [RUN, run, status],
        )
        return [
            StoredRun(
                run_id,
                str(experiment),
                state,
                values("tags", run_id),
                values("params", run_id),
                _with_nan(values("latest_metrics", run_id, "CASE WHEN NOT is_nan THEN value END")),
            )
            for run_id, experiment, state in found
            if str(experiment) in experiment_ids
        ]


def artifact_uri(database: Path, run_id: str) -> str:
    with transaction(database) as connection:
        query = "SELECT artifact_uri FROM runs WHERE run_uuid = ?"
        return connection.execute(query, [run_id]).fetchone()[0]


def update_tag(database: Path, run_id: str, key: str, value: str) -> None:
    with transaction(database) as connection:
        connection.execute(
            "UPDATE tags SET value = ? WHERE key = ? AND run_uuid = ?", [value, key, run_id]
        )


def _with_nan(metrics: dict[str, float | None]) -> dict[str, float]:
    return {name: float("nan") if value is None else value for name, value in metrics.items()}
