"""How a job ended."""

import os
import traceback
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from harness.core.errors import HarnessError

Status = Literal["done", "skipped", "logged", "unlogged", "failed"]


@dataclass(frozen=True)
class Outcome:
    """``logged`` was found on disk and only sent to the store; ``unlogged`` is only on disk.

    ``run`` is the identity, ``error`` the kind of error that stopped the computing, and ``stored``
    whether the store knows all this.
    """

    status: Status
    title: str
    problem: str = ""
    folder: Path | None = None
    record: dict[str, Any] | None = None
    experiment: str = ""
    seconds: float = 0.0
    run: str = ""
    error: str = ""
    stored: bool = False

    @property
    def ok(self) -> bool:
        return self.status not in ("failed", "unlogged")


def explain(error: BaseException) -> str:
    """One line for a user. ``HYDRA_FULL_ERROR=1`` prints the traceback too."""
    if os.environ.get("HYDRA_FULL_ERROR") == "1":
        traceback.print_exception(error)
    if isinstance(error, HarnessError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}: {error.filename}" if error.filename else error.strerror
    return f"{type(error).__name__}: {error} (HYDRA_FULL_ERROR=1 shows where)"
