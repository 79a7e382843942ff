"""Cells as a file or a frame holds them, and the limits on their number."""

from dataclasses import dataclass, field

import pandas as pd

from harness.core.errors import HarnessError
from harness.core.flag import Flag

MAX_ROWS = 5_000_000
MAX_COLUMNS = 50_000
MAX_CELLS = 250_000_000
MAX_BYTES = 4 * 10**9


@dataclass(frozen=True, eq=False)
class Table:
    """Data rows under their headings, which may be blank, repeated or not text."""

    frame: pd.DataFrame
    flags: list[Flag] = field(default_factory=list)
    separator: str | None = None
    decimal: str | None = None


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
