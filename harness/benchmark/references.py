"""What a relative gate compares with: another method's runs, or a leaderboard that was saved."""

import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from harness.benchmark.current import SETTINGS, board_key, data_name, grouped, settings, titled
from harness.core.errors import HarnessError
from harness.store.tracking.runs import ROW, StoredRun

Record = Mapping[str, Any]


def rivals(
    algorithm: str, run: StoredRun, current: Sequence[StoredRun]
) -> Iterator[tuple[str, dict[str, StoredRun]]]:
    """Each other setting of ``algorithm`` on the board of ``run``, with its runs by seed."""
    others = [
        other
        for other in current
        if other.tags["algorithm"] == algorithm
        and board_key(other) == board_key(run)
        and other.tags[ROW] != run.tags[ROW]
    ]
    groups = grouped(others, lambda other: other.tags[ROW])
    for label, group in titled(groups, lambda _: algorithm, ("algorithm.", "protocol.")):
        yield label, {other.params["seed"]: other for other in group}


def read_baseline(file: Path) -> list[Record]:
    try:
        records = json.loads(file.read_bytes())
        if all({"dataset", "board", "algorithm"} <= set(record) for record in records):
            return records
    except OSError as error:
        raise HarnessError(f"Cannot read the baseline {file}: {error.strerror}.") from None
    except (ValueError, TypeError):
        pass
    raise HarnessError(f"{file} is not the output of `harness leaderboard --format json`.")


def nearest_rows(records: Sequence[Record], run: StoredRun) -> list[Record]:
    """The rows for the run's data and algorithm whose other settings are most like its own.

    They need not be equal, since a changed default is what a baseline is there to judge.
    """
    own = settings(run, SETTINGS)

    def distance(record: Record) -> int:
        return len(record.get("settings", {}).items() ^ own.items())

    def same_data(record: Record) -> bool:
        theirs = record.get("settings", {})
        keys = [key for key in theirs if key.startswith("dataset.") and key != "dataset.path"]
        # The first release saved only the board's title, which has the name before any bracket.
        name = record.get("dataset_name") or record["board"].partition(" (")[0]
        return name in (run.tags["dataset_name"], data_name(run)) and all(
            own.get(key, theirs[key]) == theirs[key] for key in keys
        )

    rows = [r for r in records if r["algorithm"] == run.tags["algorithm"] and same_data(r)]
    return [row for row in rows if distance(row) == min(map(distance, rows))]
