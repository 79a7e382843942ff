"""Numbers, counts and tables as plain text."""

from collections.abc import Sequence


def aligned(rows: Sequence[Sequence[str]]) -> str:
    """Rows of cells, padded into columns."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def number(value: float | None, digits: int = 2) -> str:
    """A dash for an undefined value, and no minus sign on a zero."""
    return "-" if value is None or value != value else f"{value:z.{digits}f}"


def counted(count: int, noun: str) -> str:
    """Such as "1 row" and "1,200 rows"."""
    return f"{count:,} {noun}{'s' * (count != 1)}"
