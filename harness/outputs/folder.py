"""A run's folder: its files appear whole, and never replace anyone else's."""

import contextlib
import os
from collections.abc import Iterator, Mapping
from pathlib import Path

from filelock import FileLock

from harness.errors import HarnessError
from harness.outputs.formats import read_json
from harness.outputs.record import Record

RESULTS = Path("results")
OWNER = ".harness-run"
LOCK = ".harness-lock"
OURS = ("result.json", "assignments.csv", "report.html", "config.yaml", "model", "plots", "tables")


class RunFolder:
    def __init__(self, path: Path, run: str) -> None:
        self.path, self.run = path, run

    @contextlib.contextmanager
    def claimed(self) -> Iterator[None]:
        """Hold the folder, so that two processes with the same run do it once between them."""
        if self.path.exists() and not self.path.is_dir():
            raise HarnessError(f"output={self.path} is a file; name a folder.")
        self.path.mkdir(parents=True, exist_ok=True)
        with FileLock(self.path / LOCK):
            if not self._owned():
                if taken := self._taken():
                    raise HarnessError(
                        f"{self.path} already holds {taken[0]}, which is not from this run (the "
                        "data, settings or code differ). Choose another output folder, or move it."
                    )
                write_whole(self.path / OWNER, self.run.encode())
            yield

    def remove_if_unused(self) -> None:
        if self._owned() and not self._taken():
            with contextlib.suppress(OSError):
                for name in (OWNER, LOCK):
                    (self.path / name).unlink(missing_ok=True)
                self.path.rmdir()

    def finished(self) -> Record | None:
        """The run's record, if all of its files are there."""
        if not (self._owned() and (self.path / "result.json").is_file()):
            return None
        record = read_json(self.path / "result.json")
        return record if all((self.path / name).is_file() for name in record["files"]) else None

    def write(self, files: Mapping[str, bytes], replace: bool) -> None:
        """In order, so put ``result.json`` last. A file that is there may have been edited."""
        for name, content in files.items():
            if replace or not (self.path / name).exists():
                write_whole(self.path / name, content)

    def _owned(self) -> bool:
        return (self.path / OWNER).is_file() and (self.path / OWNER).read_text() == self.run

    def _taken(self) -> list[str]:
        return [name for name in OURS if os.path.lexists(self.path / name)]


def write_whole(file: Path, content: bytes) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    partial = file.with_name(f".{file.name}.partial")
    try:
        partial.write_bytes(content)
        partial.replace(file)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(file)) from None
    finally:
        partial.unlink(missing_ok=True)
