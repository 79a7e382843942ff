"""A run's folder: its files appear whole, and never replace anyone else's."""

import contextlib
import hashlib
import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from filelock import FileLock

from harness.core.errors import HarnessError
from harness.store.formats import read_json
from harness.store.record import Record
from harness.store.whole import write_whole

RESULTS = Path("results")
OWNER = ".harness-run"
LOCK = ".harness-lock"
CHECKSUMS = ".harness-checksums"
RECORD = "result.json"
OURS = (
    RECORD, "assignments.csv", "report.html", "config.yaml", "findings.json", "study.log",
    "model", "plots", "tables", "shared",
)  # fmt: skip
# The harness reads these back, so they must be as the run wrote them.
READ_BACK = (RECORD, "findings.json", "model/")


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
        """The run's record, if each file is as it was written, or is an edit that was kept."""
        written, edits = self._checksums()
        whole = RECORD in written and all(
            (content := self._read(name)) is not None
            and _checksum(content) in (*checksums, edits.get(name))
            for name, checksums in written.items()
        )
        return read_json(self.path / RECORD) if whole else None

    def as_written(self, names: Iterable[str]) -> dict[str, bytes] | None:
        """These files, or None if any is no longer what the run wrote."""
        written, files = self._checksums()[0], {}
        for name in names:
            content = self._read(name)
            if content is None or _checksum(content) not in written.get(name, ()):
                return None
            files[name] = content
        return files

    def write(self, files: Mapping[str, bytes], replace: bool) -> None:
        """In order, so put ``result.json`` last.

        Without ``replace``, only files that are missing or cut short are written. An edited file
        stays; if the harness reads it back, it stays as ``NAME.edited``.
        """
        (written, edits), wanted = self._checksums(), {}
        for name, content in files.items():
            present, known = None if replace else self._read(name), written.setdefault(name, [])
            if present is not None and _checksum(present) in known:
                continue
            if present is None or content.startswith(present):
                wanted[name] = content
            elif name.startswith(READ_BACK):
                wanted |= {f"{name}.edited": present, name: content}
            else:
                edits[name] = _checksum(present)
            known.append(_checksum(content))
        # First, so that after a kill the files that did get written are known as the run's own.
        write_whole(self.path / CHECKSUMS, json.dumps([written, edits]).encode())
        for name, content in wanted.items():
            write_whole(self.path / name, content)

    def _checksums(self) -> tuple[dict[str, list[str]], dict[str, str]]:
        """By file name: those of what the run wrote, and that of a user's edit."""
        with contextlib.suppress(OSError, ValueError, TypeError):
            if self._owned():
                written, edits = json.loads((self.path / CHECKSUMS).read_bytes())
                return written, edits
        return {}, {}

    def _read(self, name: str) -> bytes | None:
        file = self.path / name
        return file.read_bytes() if file.is_file() else None

    def _require_free(self) -> None:
        if (taken := self._taken()) and not self._owned():
            raise HarnessError(
                f"{self.path} already holds {taken[0]}, which is not from this run (the data, "
                "settings or code differ). Choose another output folder, or move it."
            )

    def _vacate(self, created: bool) -> None:
        with contextlib.suppress(OSError):
            for name in (OWNER, CHECKSUMS, LOCK):
                (self.path / name).unlink(missing_ok=True)
            if created:
                self.path.rmdir()

    def _owned(self) -> bool:
        return (self.path / OWNER).is_file() and (self.path / OWNER).read_text() == self.run

    def _taken(self) -> list[str]:
        return [name for name in OURS if os.path.lexists(self.path / name)]


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]
