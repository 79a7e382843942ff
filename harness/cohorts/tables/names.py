"""Give each column one name, and find the column that a setting means."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

from harness.cohorts.tables.cells import PADDING, spell
from harness.cohorts.tables.checks import listed
from harness.core.errors import HarnessError, nearest_name
from harness.core.flag import Flag


def as_list(value: Any) -> list[Any]:
    """A setting that takes one value or several."""
    if value is None:
        return []
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def tidy(heading: object) -> str:
    """A heading as one line of text."""
    if isinstance(heading, str) and heading.isascii() and heading.isidentifier():
        return heading
    parts = heading if isinstance(heading, tuple) else (heading,)
    text = " ".join(spell(part).strip(PADDING) for part in parts)
    return " ".join(unicodedata.normalize("NFC", text).split())


def unique_names(headings: Iterable[object]) -> tuple[list[str], list[Flag]]:
    """A blank third heading becomes ``column_3``, and a second ``ALT`` becomes ``ALT_2``."""
    wanted = [tidy(heading) or f"column_{at}" for at, heading in enumerate(headings, start=1)]
    taken = set(wanted)
    copies: dict[str, int] = {}
    names, renamed = [], []
    for name in wanted:
        if name in copies:
            while f"{name}_{copies[name]}" in taken:
                copies[name] += 1
            name = f"{name}_{copies[name]}"
            taken.add(name)
            renamed.append(name)
        copies[name] = 2
        names.append(name)
    message = f"Duplicate column names were told apart by numbering: {listed('column', renamed)}."
    return names, [Flag("duplicate_names", message)] if renamed else []


class Finder:
    """Looks a column up by its name, then ignoring case and spacing, then by its position."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names = names
        self.exact = set(names)

    @cached_property
    def loose(self) -> dict[str, list[str]]:
        loose: dict[str, list[str]] = {}
        for name in self.names:
            loose.setdefault(_loosely(name), []).append(name)
        return loose

    def by_name(self, wanted: object) -> str | None:
        if (name := tidy(wanted)) in self.exact:
            return name
        alike = self.loose.get(_loosely(name), [])
        return alike[0] if len(alike) == 1 else None

    def get(self, wanted: object) -> str | None:
        if wanted is None:
            return None
        name = tidy(wanted)
        placed = name.isdecimal() and 1 <= int(name) <= len(self.names)
        return self.by_name(name) or (self.names[int(name) - 1] if placed else None)

    def find(self, wanted: object, setting: str) -> str:
        if found := self.get(wanted):
            return found
        name = tidy(wanted)
        positions = f"Positions run from 1 to {len(self.names)}."
        hint = positions if name.isdecimal() else nearest_name(name, self.names)
        raise HarnessError(f"dataset.{setting}: the table has no column '{name}'. {hint}")


def _loosely(name: str) -> str:
    return re.sub(r"[\s_]", "", unicodedata.normalize("NFKC", name).casefold())
