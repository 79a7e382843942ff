"""The column roles that a user can declare, matched to a table's columns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any

from harness.cohorts.tables.cells import Marks
from harness.cohorts.tables.names import Finder, as_list
from harness.core.errors import HarnessError, nearest_name

Name = str | int
Names = Name | Sequence[Name] | None


@dataclass(frozen=True, kw_only=True)
class Roles:
    """Columns by name, or by position from 1. A column with no role has it inferred."""

    id: Name | None = None
    truth: Name | None = None
    features: Names = None
    exclude: Names = None
    categorical: Names = None
    outcomes: Names = None
    survival: Mapping[str, Name | None] | None = None
    missing: Any = None

    @classmethod
    def of(cls, settings: Mapping[str, Any]) -> "Roles":
        known = [field.name for field in fields(cls)]
        for key in settings:
            if key not in known:
                raise HarnessError(f"There is no setting dataset.{key}. {nearest_name(key, known)}")
        return cls(**settings)


class Declared:
    """The roles, with every column spelled as the table spells it."""

    def __init__(self, roles: Roles, names: Sequence[str]) -> None:
        self._finder = Finder(names)
        self.id = self._one(roles.id, "id")
        self.truth = self._one(roles.truth, "truth")
        self.features = self._many(roles.features, "features")
        self.exclude = self._many(roles.exclude, "exclude")
        self.categorical = self._many(roles.categorical, "categorical")
        self.outcomes = self._many(roles.outcomes, "outcomes")

        survival = roles.survival or {}
        if (
            not isinstance(survival, Mapping)
            or set(survival) - {"time", "event"}
            or (survival.get("time") is None) != (survival.get("event") is None)
        ):
            raise HarnessError(
                "Set both dataset.survival.time=COLUMN and dataset.survival.event=COLUMN."
            )
        self.time = self._one(survival.get("time"), "survival.time")
        self.event = self._one(survival.get("event"), "survival.event")

        self.marks = dict.fromkeys(names, Marks())
        if isinstance(roles.missing, Mapping):
            for column, values in roles.missing.items():
                self.marks[self._finder.find(column, "missing")] = Marks.of(as_list(values))
        else:
            self.marks = dict.fromkeys(names, Marks.of(as_list(roles.missing)))

    def _many(self, wanted: Names, setting: str) -> dict[str, None]:
        """An ordered set."""
        return dict.fromkeys(self._finder.find(name, setting) for name in as_list(wanted))

    def _one(self, wanted: Name | None, setting: str) -> str | None:
        found = self._many(wanted, setting)
        if len(found) > 1:
            raise HarnessError(f"dataset.{setting} takes one column, not {len(found)}.")
        return next(iter(found), None)
