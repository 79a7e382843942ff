"""Work that the runs of a sweep have in common."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

Value = TypeVar("Value")


class Shared:
    """What every run on one prepared table would otherwise work out again.

    That is the verdict, the scores without groups, the advice, the description and the figures.
    Whoever prepares the table owns this, and drops the two together. No result refers to it.
    """

    def __init__(self) -> None:
        self._values: dict[Hashable, Any] = {}

    def once(self, key: Hashable, compute: Callable[[], Value]) -> Value:
        """``key`` names everything that the value depends on, besides the prepared table."""
        if key not in self._values:
            self._values[key] = compute()
        return self._values[key]
