"""Work that the runs of a sweep have in common."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

Value = TypeVar("Value")
# Past this many, the one that was used longest ago goes, so that memory stays flat.
MOST_VALUES = 200


class Shared:
    """What every run on one prepared table would otherwise work out again.

    That is the verdict, the scores without groups, the advice, the description and the figures.
    Whoever prepares the table owns this, and drops the two together. No result refers to it.
    """

    def __init__(self) -> None:
        self._values: dict[Hashable, Any] = {}

    def once(self, key: Hashable, compute: Callable[[], Value]) -> Value:
        """``key`` names everything that the value depends on, besides the prepared table."""
        value = self._values[key] = self._values.pop(key) if key in self._values else compute()
        if len(self._values) > MOST_VALUES:
            del self._values[next(iter(self._values))]
        return value
