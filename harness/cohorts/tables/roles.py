"""The column roles that a user can declare, matched to a table's columns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

from harness.cohorts.tables.cells import Marks
from harness.cohorts.tables.names import Finder, as_list, tidy
from harness.cohorts.tables.table import Variable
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
    ordinal: Mapping[Name, Sequence[Any]] | None = None
    outcomes: Names = None
    covariates: Names = None
    treatment: Name | None = None
    survival: Mapping[str, Any] | None = None
    missing: Any = None
    labels: Mapping[Name, str] | None = None
    units: Mapping[Name, str] | None = None
    transpose: bool | None = None
    pivot: Mapping[str, Name | None] | None = None

    @classmethod
    def of(cls, settings: Mapping[str, Any]) -> "Roles":
        _require_known(settings, ROLES, "")
        return cls(**settings)


ROLES = tuple(field.name for field in fields(Roles))


def _require_known(settings: Mapping[str, Any], known: Sequence[str], prefix: str) -> None:
    for key in settings:
        if key not in known:
            hint = nearest_name(str(key), known)
            raise HarnessError(f"There is no setting dataset.{prefix}{key}. {hint}")


class Declared:
    """The roles, with every column spelled as the table spells it."""

    def __init__(self, roles: Roles, names: Sequence[str], splits: Mapping[str, Variable]) -> None:
        """A role given to one of the ``splits`` goes to all its parts."""
        self.splits = splits
        names = [*names, *(part for split in splits.values() for part in split.parts)]
        self._finder = Finder(names)
        self.id = self._one(roles.id, "id")
        self.truth = self._one(roles.truth, "truth")
        self.features = self._many(roles.features, "features")
        self.exclude = self._many(roles.exclude, "exclude")
        self.categorical = self._many(roles.categorical, "categorical")
        self.ordinal = {k: as_list(v) for k, v in self._by_column(roles.ordinal, "ordinal").items()}
        self.outcomes = self._many(roles.outcomes, "outcomes")
        self.covariates = self._many(roles.covariates, "covariates")
        self.wanted = {*self.features, *self.categorical, *self.outcomes, *self.covariates}
        self.treatment = self._one(roles.treatment, "treatment")
        self.labels = {k: tidy(v) for k, v in self._by_column(roles.labels, "labels").items()}
        self.units = {k: tidy(v) for k, v in self._by_column(roles.units, "units").items()}

        survival = roles.survival or {}
        incomplete = HarnessError(
            "Set both dataset.survival.time=COLUMN and dataset.survival.event=COLUMN."
        )
        if not isinstance(survival, Mapping):
            raise incomplete
        _require_known(survival, ("time", "event", "event_value", "unit"), "survival.")
        self.time = self._one(survival.get("time"), "survival.time")
        self.event = self._one(survival.get("event"), "survival.event")
        self.event_values = as_list(survival.get("event_value"))
        self.time_unit = tidy(survival.get("unit"))
        if any(value is not None for value in survival.values()) and not (self.time and self.event):
            raise incomplete
        self._refuse_double_roles()

        self.marks = dict.fromkeys(names, Marks())
        if isinstance(roles.missing, Mapping):
            for column, values in self._by_column(roles.missing, "missing").items():
                for name in {column, *self._parts(column)}:
                    self.marks[name] = replace(Marks.of(as_list(values)), guess=False)
        elif roles.missing is not None:
            values = as_list(roles.missing)
            self.marks = dict.fromkeys(names, replace(Marks.of(values), guess=bool(values)))

    def _refuse_double_roles(self) -> None:
        """No model can explain a column by itself."""
        explained = {*self.outcomes, self.time, self.event}
        for name in [*self.covariates, *filter(None, [self.treatment])]:
            if name in explained or (name == self.treatment and name in self.covariates):
                raise HarnessError(
                    f"Column '{name}' has two roles. List it under only one of dataset.covariates, "
                    "dataset.treatment, dataset.outcomes and dataset.survival."
                )

    def _by_column(self, wanted: Any, setting: str) -> dict[str, Any]:
        if not isinstance(wanted or {}, Mapping):
            raise HarnessError(f"dataset.{setting} is given by column: {{COLUMN:VALUE,...}}.")
        return {self._finder.find(name, setting): value for name, value in (wanted or {}).items()}

    def _many(self, wanted: Names, setting: str) -> dict[str, None]:
        """An ordered set."""
        found = (self._finder.find(name, setting) for name in as_list(wanted))
        return dict.fromkeys(part for name in found for part in self._parts(name))

    def _parts(self, name: str) -> tuple[str, ...]:
        return self.splits[name].parts if name in self.splits else (name,)

    def _one(self, wanted: Name | None, setting: str) -> str | None:
        found = self._many(wanted, setting)
        if len(found) > 1:
            raise HarnessError(f"dataset.{setting} takes one column, not {len(found)}.")
        return next(iter(found), None)
