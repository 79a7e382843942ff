"""A run's folder: its files appear whole, and never replace anyone else's."""

import contextlib
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from filelock import FileLock

from harness.core.errors import HarnessError
from harness.store.formats import read_json
from harness.store.record import Record
from harness.store.whole import write_whole

RESULTS = Path("results")
OWNER = ".harness-run"
LOCK = ".harness-lock"
RECORD = "result.json"
OURS = (RECORD, "assignments.csv", "report.html", "config.yaml", "model", "plots", "tables")


def folder_words(*names: str) -> str:
    """Users' names as the start of a folder's name."""
    return re.sub(r"[^\w.]+", "-", "-".join(name[:40] for name in names)).strip("-.")


class RunFolder:
    def __init__(self, path: Path, run: str) -> None:
        self.path, self.run = path, run

    @contextlib.contextmanager
    def claimed(self) -> Iterator[None]:
        """Hold the folder, so that two processes with the same run do it once between them."""
        if self.path.exists() and not self.path.is_dir():
            raise HarnessError(f"output={self.path} is a file; name a folder.")
        self._require_free()  # Before the lock too, to leave nothing in someone else's folder.
        created = not self.path.exists()
        self.path.mkdir(parents=True, exist_ok=True)
        with FileLock(self.path / LOCK):
            try:
                if not self._owned():
                    self._require_free()
                    write_whole(self.path / OWNER, self.run.encode())
                yield
            finally:
                if not self._taken():
                    self._vacate(created)

    def finished(self) -> Record | None:
        """The run's record, if all of its files are there."""
        record = self._record() if self._owned() else None
        whole = record and all((self.path / name).is_file() for name in record["files"])
        return record if whole else None

    def write(self, files: Mapping[str, bytes], replace: bool) -> None:
        """In order, so put ``result.json`` last. A file that is there may have been edited."""
        for name, content in files.items():
            missing = not (self._record() if name == RECORD else (self.path / name).exists())
            if replace or missing:
                write_whole(self.path / name, content)

    def _record(self) -> Record | None:
        try:
            record = read_json(self.path / RECORD)
        except (FileNotFoundError, HarnessError):
            return None
        return record if "files" in record else None

    def _require_free(self) -> None:
        if (taken := self._taken()) and not self._owned():
            raise HarnessError(
                f"{self.path} already holds {taken[0]}, which is not from this run (the data, "
                "settings or code differ). Choose another output folder, or move it."
            )

    def _vacate(self, created: bool) -> None:
        with contextlib.suppress(OSError):
            for name in (OWNER, LOCK):
                (self.path / name).unlink(missing_ok=True)
            if created:
                self.path.rmdir()

    def _owned(self) -> bool:
        return (self.path / OWNER).is_file() and (self.path / OWNER).read_text() == self.run

    def _taken(self) -> list[str]:
        return [name for name in OURS if os.path.lexists(self.path / name)]
