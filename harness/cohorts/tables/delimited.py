"""Split delimited text into cells. Ids stay text, so they keep their leading zeros."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from harness.cohorts.tables.bulk import read_even_rows
from harness.cohorts.tables.cells import PADDING
from harness.cohorts.tables.checks import counted, listed
from harness.cohorts.tables.layout import HEAD_ROWS, Layout, find_layout
from harness.cohorts.tables.table import Reading, Table, check_size
from harness.core.errors import HarnessError
from harness.core.flag import Flag

# The comma comes last and so loses ties: it may be the decimal mark.
SEPARATORS = "\t;|,"
SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}
# A table has too few words to tell more code pages apart: "°C" passes for Korean.
ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "cp1251"]


def read_delimited(path: Path, reading: Reading) -> Table:
    """Read CSV, TSV and their kin."""
    with pa.input_stream(str(path)) as stream:
        data = stream.read()
    # A smaller file is read as quickly as it is refused, and its rows are counted then.
    n_lines = data.count(b"\n") if len(data) > 10**8 else 0
    check_size(n_lines - 1, 1)
    data, flags = _as_utf8(data, reading.encoding)
    head = list(islice(_lines(data), HEAD_ROWS))
    try:
        separator = _separator(head, reading.separator)
        reader = _split(_lines(data), separator)
        rows = [(row, reader.line_num) for row in islice(reader, HEAD_ROWS)]
        if rows and re.fullmatch(r'"?sep=."?\s*', head[0]):
            rows[0] = ([], 1)
        check_size(n_lines - 1, max((len(row) for row, _ in rows), default=0))
        layout = find_layout([row for row, _ in rows], reading)
        skip = rows[layout.start - 1][1] if layout.start else 0
        even = None
        # Arrow is many times faster, but wants even rows and quotes that touch the separator.
        large = len(rows) == HEAD_ROWS or len(layout.names) > 200
        if large and not any(f'{separator} "' in line for line in head):
            first = [row for row, _ in rows[layout.start :]]
            even = read_even_rows(data, skip, separator, first, layout, reading)
        if even:
            body, decimal = even.frame, even.decimal
        else:
            (body, layout), decimal = _uneven_rows(data, skip, separator, layout), None
    except csv.Error as error:
        raise HarnessError(
            f"Cannot split '{path.name}' into cells: {error}. Look for a quotation mark that is "
            "never closed, or set dataset.separator."
        ) from error
    if len(body) and any(_ran_on(str(cell), separator) for cell in body.iloc[-1]):
        raise HarnessError(
            f"A quotation mark in row {len(body)} is never closed, so it swallows the rows "
            "below. Close it or remove it."
        )
    return replace(layout.table(body, flags), separator=separator, decimal=decimal)


def _as_utf8(data: bytes, encoding: str | None) -> tuple[bytes, list[Flag]]:
    from charset_normalizer import from_bytes

    candidates = [str(encoding)] if encoding else ENCODINGS
    # Digits and symbols look like noise to the library, so nothing is rejected for its looks.
    matches = from_bytes(data, cp_isolation=candidates, threshold=100)
    match = min(matches, key=lambda match: match.encoding != "utf_8", default=None)
    if match is None or data[:400].decode(match.encoding, "ignore").count("\0") > 40:
        raise HarnessError(
            f"The file is not text in {encoding or 'a common encoding'}. Save it as CSV UTF-8, "
            "or name its encoding, as in dataset.encoding=cp1250."
        )
    if encoding or match.encoding.startswith("utf"):
        return data if match.encoding == "utf_8" else match.output(), []
    message = (
        f"The file is not Unicode and was read as {match.encoding}. "
        "If letters look wrong, set dataset.encoding."
    )
    return match.output(), [Flag("encoding_guessed", message)]


def _lines(data: bytes) -> Iterable[str]:
    return io.TextIOWrapper(io.BytesIO(data), encoding="utf-8-sig", newline="")


def _split(lines: Iterable[str], separator: str) -> Any:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _separator(head: list[str], given: str | None) -> str:
    """The mark that splits the most lines into the same number of cells."""
    if given is not None:
        mark = SEPARATOR_NAMES.get(str(given).lower(), str(given))
        if len(mark) != 1 or mark in '"\r\n':
            raise HarnessError(
                "dataset.separator takes one character, or tab, space, comma or semicolon."
            )
        return mark
    lines = [line for line in head if line.strip()]

    def even_lines(mark: str) -> int:
        if not any(mark in line for line in lines):
            return 0
        widths = Counter(len(row) for row in _split(lines, mark))
        split = [count for width, count in widths.items() if width > 1]
        return max(split) if sum(split) >= max(widths[1], 1) else 0

    best = max(SEPARATORS, key=even_lines)
    return best if even_lines(best) else " " if even_lines(" ") > 1 else ","


def _uneven_rows(
    data: bytes, skip: int, separator: str, layout: Layout
) -> tuple[pd.DataFrame, Layout]:
    """Rows padded to the header's width. Cells beyond it mean that a row has shifted."""
    reader = _split(islice(_lines(data), skip, None), separator)
    numbered = ((row, skip + reader.line_num) for row in reader)
    rows = {line: row for row, line in numbered if "".join(row).strip(PADDING)}
    names, flags = layout.names, layout.flags
    width = len(names)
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
        message = (
            f"{counted(len(short), 'line')} ended early; the last columns were read as missing "
            "there. Check that no cell was skipped."
        )
        flags = [*flags, Flag("short_rows", message, f"See {listed('line', short)}.")]
    cells = [(row + [""] * width)[:width] for row in rows.values()]
    return pd.DataFrame(cells, dtype="str"), replace(layout, names=names, flags=flags)


def _ran_on(cell: str, separator: str) -> bool:
    return cell.endswith(("\n", "\r")) and separator in cell
