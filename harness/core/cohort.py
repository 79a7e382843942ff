"""A table split by role, before any preparation."""

from dataclasses import dataclass, field
from typing import Literal

import pandas as pd

from harness.core.flag import Flag

Role = Literal["numeric", "categorical", "id", "truth", "outcome", "survival", "left out"]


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


@dataclass(frozen=True, eq=False)
class Cohort:
    """Every input row, in input order, on a default range index.

    ``features`` has unique text names. Its columns are float64 (NaN where missing, never
    infinite) or pandas categoricals of text. ``ids`` is text exactly as written. ``truth`` may
    have missing values. Truth, outcomes and survival never reach tuning or selection.
    """

    name: str
    features: pd.DataFrame
    truth: pd.Series | None = None
    ids: pd.Series | None = None
    outcomes: pd.DataFrame | None = None
    survival: Survival | None = None
    columns: tuple[Column, ...] = field(default=())
    flags: tuple[Flag, ...] = field(default=())
