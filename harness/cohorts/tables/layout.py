"""Find the table among titles, units, empty rows and totals, in text files and sheets alike."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import takewhile, zip_longest

import pandas as pd

from harness.cohorts.tables.cells import (
    NO_NUMBER,
    is_no_answer,
    is_number,
    is_word,
    shape_of,
    spell,
)
from harness.cohorts.tables.margins import (
    COLUMNS_SEEN,
    comments_flag,
    is_blank,
    is_comment,
    is_summary,
    remark_rows,
)
from harness.cohorts.tables.names import as_list, tidy
from harness.cohorts.tables.table import Reading, Table, Variable
from harness.cohorts.tables.units import is_unit
from harness.core.errors import HarnessError
from harness.core.flag import Flag
from harness.core.text import counted

HEAD_ROWS = 100
MARKED = re.compile(r"[#!^]|//|%(?!\w)|\*\*")
TYPE = re.compile(
    r"\W*(num|int|float|double|dbl|real|decimal|continuous)[a-z]*\d*\W*", re.IGNORECASE
)


@dataclass(frozen=True)
class Layout:
    """The column headings, and the index of the first row below them."""

    names: list[str]
    start: int
    flags: list[Flag]
    variables: dict[str, Variable] = field(default_factory=dict)

    def table(self, body: pd.DataFrame, flags: list[Flag]) -> Table:
        """The rows from ``start`` on, less totals and columns that are only margin."""
        flags = [*flags, *self.flags]
        if len(body) and len(remarks := remark_rows(body, self.names)):
            body = body.drop(index=body.index[remarks])
            flags += comments_flag(len(remarks))
        if body.empty:
            raise HarnessError("The file has a header but no data rows. Export it again.")
        end = len(body)
        while end > 1 and is_summary(body, end - 1):
            end -= 1
        if end < len(body):
            message = (
                f"Skipped {counted(len(body) - end, 'row')} of totals or notes below the table."
            )
            flags.append(Flag("total_rows", message))
        kept = [
            at for at, name in enumerate(self.names) if name or not is_blank(body.iloc[:, at]).all()
        ]
        body = body.iloc[:end, kept] if len(kept) < len(self.names) else body.iloc[:end]
        return Table(
            body.set_axis([self.names[at] for at in kept], axis=1), flags, variables=self.variables
        )


def find_layout(head: Sequence[Sequence[object]], reading: Reading) -> Layout:
    """Place the header, judging by a file's first rows."""
    rows = [[(cell if type(cell) is str else spell(cell)).strip() for cell in row] for row in head]
    used = [at for at, row in enumerate(rows) if any(row)]
    if not used:
        raise HarnessError(f"The first {HEAD_ROWS} lines hold no table. Check dataset.path.")
    marked = list(takewhile(lambda at: MARKED.match(rows[at][0]), used))
    below = used[len(marked) :] or used
    if not reading.header:
        return _without_header(rows, below, used, reading)
    later = [
        rows[at][:COLUMNS_SEEN] for at in below[len(below) // 2 :][-20:] if not is_comment(rows[at])
    ]
    numeric = _numeric_columns(later)
    if reading.header is not True:
        if (at := reading.header - 1) not in used:
            raise HarnessError(
                f"dataset.header={reading.header}, but that line is empty or beyond line "
                f"{HEAD_ROWS}. Give the header's line number, counting from 1."
            )
    elif marked and _is_marked_header(rows[marked[-1]], [rows[at] for at in below], numeric):
        at = marked[-1]
    else:
        at = _header_row(rows, below, numeric)
    names, flags = list(rows[at]), _skipped(used.index(at))
    if at and at - 1 not in marked and sum(map(bool, rows[at - 1])) > 2:
        # A heading merged over two rows is stored in the upper one.
        names = [name or upper for name, upper in zip(names, rows[at - 1] + names, strict=False)]
    start, variables = at + 1, {}
    while start in used[:-1] and _describes(rows[start], rows[start + 1 :], numeric):
        for name, cell in zip(names, rows[start], strict=False):
            if (is_unit(unit := cell.strip("()[]")) and len(unit) > 1) or unit == "%":
                variables[tidy(name)] = Variable(unit=unit)
        start += 1
    if count := start - at - 1:
        message = (
            f"Skipped {counted(count, 'row')} of units, types or descriptions below the header."
        )
        flags.append(Flag("units_row", message))
    return Layout(names, start, flags, variables)


def count_descriptions(frame: pd.DataFrame) -> int:
    """How many of a DataFrame's first rows describe its columns, as they did in its file."""
    if len(frame) < 10 or any(dtype.kind != "O" for dtype in frame.dtypes.iloc[:COLUMNS_SEEN]):
        return 0
    rows = [
        [spell(cell).strip() for cell in row]
        for row in frame.iloc[:HEAD_ROWS, :COLUMNS_SEEN].to_numpy()
    ]
    numeric = _numeric_columns(rows[len(rows) // 2 :][-20:])
    return next((at for at in range(5) if not _describes(rows[at], rows[at + 1 :], numeric)), 0)


def _is_marked_header(row: list[str], below: list[list[str]], numeric: list[int]) -> bool:
    """Whether a line such as "#id,age" is the header, since data or units follow it at once."""
    if len(row) != len(below[0]) or sum(map(bool, row)) < 2:
        return False
    if numeric:
        cells = _pick(below[0], numeric)
        follows = any(map(is_number, cells)) or 2 * sum(
            "/" in cell or is_unit(cell) for cell in cells
        ) > len(cells)
        return follows and not any(map(is_number, row))
    return _recurs(below[0], below[1:])


def _without_header(
    rows: list[list[str]], below: list[int], used: list[int], reading: Reading
) -> Layout:
    width = max(len(rows[at]) for at in below)
    start = next((at for at in below if any(rows[at][1:]) or not is_word(rows[at][0])), below[0])
    names = [str(name) for name in as_list(reading.columns)]
    filled = max(at + 1 for row in rows[start:] for at, cell in enumerate(row) if cell)
    if names and not filled <= len(names) <= width:
        raise HarnessError(
            f"dataset.columns gives {len(names)} names, but the file has {filled} columns. "
            "Name each one, in the file's order."
        )
    names = names or [f"column_{at + 1}" for at in range(filled)]
    return Layout(names + [""] * (width - len(names)), start, _skipped(used.index(start)))


def _header_row(rows: list[list[str]], used: list[int], numeric: list[int]) -> int:
    """Of the wide rows above the data, the one that puts most words over columns of numbers."""
    filled = {at: len(rows[at]) - rows[at].count("") for at in used}
    width = max(filled.values())
    wide = [at for at in used if 2 * filled[at] > width or (filled[at] == 1 and _indexed(rows[at]))]
    if not numeric:
        return next(at for at in wide if filled[at] >= width - 1)

    def words(at: int) -> int:
        return sum(map(is_word, _pick(rows[at], numeric)))

    def above_data(at: int) -> bool:
        numbers = sum(map(is_number, _pick(rows[at], numeric)))
        # Two cells may be a detail of the export, such as "Patients, 40".
        return 2 * numbers <= len(numeric) or filled[at] == 2 < width

    def merit(at: int) -> tuple[int, int, int, bool]:
        return words(at), filled[at], len(set(rows[at]) - {""}), at + 1 in filled

    at = max(filter(words, takewhile(above_data, wide)), key=merit, default=wide[0])
    names = [cell for cell in rows[at] if cell]
    numbered = len(names) > 1 and names == [str(number) for number in range(len(names))]
    if not words(at) and not numbered:
        raise HarnessError(
            f"Line {at + 1} holds values where column names were expected. If the file has no "
            "header, set dataset.header=false (and name the columns with dataset.columns=[...]); "
            f"if that line is the header, set dataset.header={at + 1}."
        )
    return at


def _indexed(row: list[str]) -> bool:
    """Whether this could head one column beside its unnamed row numbers."""
    return len(row) == 2 and not row[0]


def _numeric_columns(rows: list[list[str]]) -> list[int]:
    return [
        at
        for at, cells in enumerate(zip_longest(*rows, fillvalue=""))
        if 2 * (numbers := sum(map(is_number, cells))) > len(cells)
        or numbers > sum(is_word(cell) and not is_no_answer(cell) for cell in cells)
    ]


def _describes(row: list[str], below: list[list[str]], numeric: list[int]) -> bool:
    """Units, types or descriptions: no cell is like those under it, so it is no patient's row."""
    cells = _pick(row, numeric)
    if any(map(is_number, cells)) or _recurs(row, below[2:] or below):
        return False
    if not numeric:
        columns = zip(*below[2:], strict=False)
        return (
            len(below) > 20
            and sum(3 * len(set(column)) < len(below) for column in columns) >= 3
            and all(row)
        )
    words = [
        cell
        for cell in cells
        if is_word(cell) and not is_no_answer(cell.strip("[]"), among_numbers=True)
    ]
    # One plain word in every column is a patient's "haemolysed"; a dash stands for "no unit".
    signs = any(mark in cell for cell in words for mark in "/%[(") or set(row) <= {"", "-"}
    return (
        len(set(words)) > 1
        or signs
        or any(map(TYPE.fullmatch, words))
        or all(re.fullmatch("[-=]+", cell) for cell in row)
    )


def _recurs(row: list[str], below: list[list[str]]) -> bool:
    """Whether any cell has the form of another in its column."""
    return any(
        cell.lower() not in NO_NUMBER
        and shape_of(cell) in {shape_of(other[at]) for other in below if at < len(other)}
        for at, cell in enumerate(row)
    )


def _skipped(count: int) -> list[Flag]:
    message = (
        f"Skipped {counted(count, 'line')} above the table. "
        "If the header is elsewhere, set dataset.header=LINE."
    )
    return [Flag("title_rows", message)] if count else []


def _pick(row: list[str], positions: list[int]) -> list[str]:
    return [row[at] for at in positions if at < len(row)]
