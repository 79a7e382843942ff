"""The lines of a text file: their separator, and the repair of those of uneven width."""

import csv
import io
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from itertools import islice
from typing import Any

from harness.cohorts.tables.cells import NUMBER_LIKE, PADDING
from harness.cohorts.tables.checks import listed
from harness.cohorts.tables.layout import MARKED, Layout
from harness.cohorts.tables.margins import COMMENT, END, comments_flag
from harness.core.errors import HarnessError
from harness.core.flag import Flag
from harness.core.text import counted

# The comma comes last and so loses ties: it may be the decimal mark.
SEPARATORS = "\t;|,"
SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


def lines_of(data: bytes) -> Iterable[str]:
    return io.TextIOWrapper(io.BytesIO(data), encoding="utf-8-sig", newline="")


def split_lines(lines: Iterable[str], separator: str) -> Any:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def find_separator(head: list[str], given: str | None) -> str:
    """The mark that splits the most lines into the same number of cells."""
    if given is not None:
        mark = SEPARATOR_NAMES.get(str(given).lower(), str(given))
        if len(mark) != 1 or mark in '"\r\n':
            raise HarnessError(
                "dataset.separator takes one character, or tab, space, comma or semicolon."
            )
        return mark
    lines = [line for line in head if line.strip()]
    lines = [line for line in lines if not MARKED.match(line)] or lines

    def even_lines(mark: str) -> int:
        if not any(mark in line for line in lines):
            return 0
        widths = Counter(len(row) for row in split_lines(lines, mark))
        split = [count for width, count in widths.items() if width > 1]
        return max(split) if sum(split) >= max(widths[1], 1) else 0

    best = max(SEPARATORS, key=even_lines)
    return best if even_lines(best) else " " if even_lines(" ") > 1 else ","


def evened(data: bytes, skip: int, separator: str, layout: Layout) -> tuple[bytes, Layout]:
    """The rows that are not empty, padded to the header's width. Longer ones have shifted."""
    reader = split_lines(islice(lines_of(data), skip, None), separator)
    numbered = ((row, skip + reader.line_num) for row in reader)
    rows = {line: row for row, line in numbered if "".join(row).strip(PADDING)}
    names, flags = layout.names, layout.flags
    width = len(names)
    odd = {line: row for line, row in rows.items() if len(row) != width}
    comments = [
        line
        for line, row in odd.items()
        if COMMENT.match(row[0]) or (len(row) == 1 and END.fullmatch(row[0]))
    ]
    flags = [*flags, *comments_flag(len(comments))]
    for line in comments:
        del rows[line]
    long = [line for line, row in rows.items() if "".join(row[width:]).strip()]
    # R writes row names without a heading. With commas it could as well be a decimal comma.
    if long and separator != "," and all(len(row) == width + 1 for row in rows.values()):
        names, width = ["", *names], width + 1
    elif long:
        raise HarnessError(
            f"Line {long[0]} has {len(rows[long[0]])} cells, but the table has {width} columns. "
            f"Put quotation marks around any value that contains {separator!r}, or set "
            "dataset.separator or dataset.header=LINE."
        )
    needed = max((at + 1 for at, name in enumerate(names) if name), default=0)
    if short := [line for line, row in rows.items() if len(row) < needed]:
        last = rows[short[0]]
        if (
            short == [max(rows)]
            and not data.endswith((b"\n", b"\r"))
            and any(map(NUMBER_LIKE.fullmatch, last))
        ):
            raise HarnessError(
                f"The file is cut short: it ends within line {short[0]}. Copy or export it again."
            )
        message = (
            f"{counted(len(short), 'line')} ended early; the last columns were read as missing "
            "there. Check that no cell was skipped."
        )
        flags = [*flags, Flag("short_rows", message, f"See {listed('line', short)}.")]
    writer = csv.writer(text := io.StringIO(), delimiter=separator)
    writer.writerows((row + [""] * width)[:width] for row in rows.values())
    return text.getvalue().encode(), replace(layout, names=names, flags=flags)
