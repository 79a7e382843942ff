"""A table split by role, before any preparation."""

from dataclasses import dataclass, field
from typing import Any, Literal

import pandas as pd

from harness.core.flag import Flag

Role = Literal[
    "numeric",
    "categorical",
    "ordinal",
    "id",
    "truth",
    "outcome",
    "survival",
    "covariate",
    "treatment",
    "left out",
]


@dataclass(frozen=True)
class Column:
    """What was done with one input column, and why. ``note`` holds no cell value."""

    name: str
    role: Role
    note: str = ""


@dataclass(frozen=True, eq=False)
class Survival:
    """Follow-up time and whether it ended in the event (1) or was censored (0); NaN if unknown."""

    time: pd.Series
    event: pd.Series
    unit: str | None = None


@dataclass(frozen=True, eq=False)
class Cohort:
    """Every input row, in input order, on a default range index.

    ``features`` has unique text names. Its columns are float64 (NaN where missing, never
    infinite) or pandas categoricals of text, ordered if the column is ordinal; so are those of
    ``outcomes`` and ``covariates``. ``treatment`` is categorical, with the reference arm first.
    ``ids`` is text exactly as written. ``truth`` may have missing values. Only the features reach
    tuning or selection.

    ``labels`` and ``units`` are by column name, for the columns that have one. ``reading`` holds
    the settings with which ``features_like`` reads new rows as these were read, as plain JSON.
    ``preprocess`` is the cohort's own preparation, where a Python call does not set another.
    """

    name: str
    features: pd.DataFrame
    truth: pd.Series | None = None
    ids: pd.Series | None = None
    outcomes: pd.DataFrame | None = None
    survival: Survival | None = None
    columns: tuple[Column, ...] = field(default=())
    flags: tuple[Flag, ...] = field(default=())
    covariates: pd.DataFrame | None = None
    treatment: pd.Series | None = None
    labels: dict[str, str] = field(default_factory=dict)
    units: dict[str, str] = field(default_factory=dict)
    reading: dict[str, Any] = field(default_factory=dict)
    preprocess: dict[str, Any] = field(default_factory=dict)
