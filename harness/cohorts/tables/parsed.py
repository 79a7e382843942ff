"""A column once it has been read."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

Kind = Literal["numeric", "categorical", "id", "date", "design", "text"]


@dataclass(frozen=True, eq=False)
class Parsed:
    """A column's kind, its values if it can be a feature, and what to tell the user."""

    kind: Kind
    note: str = ""
    values: np.ndarray | pd.Series | None = None
    rows: dict[str, np.ndarray] = field(default_factory=dict)
    """The rows that each flag code concerns."""
    doubts: tuple[str, ...] = ()
    """Flag codes that concern the whole column."""
    unit: str = ""
    """As the cells gave it."""

    @cached_property
    def range(self) -> tuple[float, float]:
        """The lowest and highest of numeric values."""
        values = np.asarray(self.values)
        return float(np.fmin.reduce(values)), float(np.fmax.reduce(values))

    @property
    def levels(self) -> tuple[str, ...]:
        return tuple(self.values.cat.categories) if isinstance(self.values, pd.Series) else ()

    @property
    def is_ordinal(self) -> bool:
        return isinstance(self.values, pd.Series) and bool(self.values.cat.ordered)

    @property
    def flaw(self) -> str:
        """Why the column tells no rows apart; nothing if it varies."""
        if isinstance(self.values, pd.Series):
            count = self.values.nunique() if self.is_ordinal else len(self.levels)
            return {0: "empty", 1: "constant"}.get(count, "")
        low, high = self.range
        return "empty" if low != low else "constant" if low == high else ""


def frame_of(parsed: Mapping[str, Parsed]) -> pd.DataFrame:
    values = {name: found.values for name, found in parsed.items()}
    # One block is worth its copy for a wide table, and slow for a long one.
    if len(values) > 100 and all(isinstance(column, np.ndarray) for column in values.values()):
        return pd.DataFrame(np.array(list(values.values())).T, columns=list(values), copy=False)
    return pd.DataFrame(values, copy=len(values) > 100)
