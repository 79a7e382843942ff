"""A caveat that travels with a cohort or a result."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Flag:
    """Something a reader must know before trusting a result.

    ``code`` is a short stable name. ``message`` may reach a shared tracking server, so it holds
    column names and counts only. Ids, row numbers and cell values belong in ``detail``, which
    stays on the user's machine.
    """

    code: str
    message: str
    detail: str = ""

    def __str__(self) -> str:
        return f"{self.message} {self.detail}".strip()
