"""Cells as a file or a frame holds them, and the limits on their number."""

from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from harness.core.errors import HarnessError
from harness.core.flag import Flag

MAX_ROWS = 5_000_000
MAX_COLUMNS = 50_000
MAX_CELLS = 250_000_000
MAX_BYTES = 4 * 10**9


@dataclass(frozen=True)
class Variable:
    """What is known of a column beyond its cells: from its file, a setting or a saved model."""

    label: str = ""
    unit: str = ""
    is_date: bool = False
    value_labels: dict[str, str] = field(default_factory=dict)
    """What each code stands for, in the order of the codes."""
    codes: tuple[float, ...] = ()
    """The numbers that stand for no answer."""
    levels: tuple[str, ...] = ()
    ordered: bool = False
    """Whether the ``levels`` rise, and there can be no others."""
    cell_unit: str = ""
    """The unit that cells must be in, if they name one."""
    range: tuple[float, ...] = ()
    """The lowest and highest value that a model was trained on."""
    parts: tuple[str, ...] = ()
    """The columns that this one is split into."""
    options: tuple[str, ...] = ()
    """For cells that list several answers, the one that each part stands for."""


@dataclass(frozen=True, eq=False)
class Table:
    """Data rows under their headings, which may be blank, repeated or not text."""

    frame: pd.DataFrame
    flags: list[Flag] = field(default_factory=list)
    separator: str | None = None
    decimal: str | None = None
    variables: dict[str, Variable] = field(default_factory=dict)
    """By heading."""


@dataclass(frozen=True)
class Reading:
    """Settings that say how a file is laid out. None leaves the matter to the reader."""

    sheet: str | int | None = None
    header: bool | int = True
    columns: list[str] | str | None = None
    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    id: str | int | None = None
    """The column whose cells must stay exactly as written."""

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise HarnessError("Set dataset.decimal=. or \"dataset.decimal=','\", or leave it out.")
        if not isinstance(self.header, int) or self.header < 0:
            raise HarnessError("dataset.header takes true, false or the header's line number.")
        if self.header and self.columns is not None:
            raise HarnessError(
                "dataset.columns names the columns of a file without a header. Add "
                "dataset.header=false, or choose among the columns with dataset.features=[...]."
            )


def check_size(rows: int, columns: int) -> None:
    """Refuse a table beyond the stated limits."""
    for count, limit, unit in (
        (rows, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (rows * columns, MAX_CELLS, "cells"),
    ):
        if count > limit:
            raise HarnessError(
                f"The table has {count:,} {unit}; the limit is {limit:,}. "
                "Export a sample of the rows, or only the columns you need."
            )


def unreadable(path: Path, error: Exception | str) -> HarnessError:
    return HarnessError(
        f"Cannot read '{path.name}': {error}. Check that it opens without a password and that "
        "its extension matches its format, or export it again as CSV."
    )
