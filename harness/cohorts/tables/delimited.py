"""Split delimited text into cells. Ids stay text, so they keep their leading zeros."""

import csv
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import compress, islice, zip_longest
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.csv

from harness.cohorts.tables.compound import may_list_answers
from harness.cohorts.tables.infer import has_id_name
from harness.cohorts.tables.layout import HEAD_ROWS, MARKED, Layout, find_layout
from harness.cohorts.tables.lines import evened, find_separator, lines_of, split_lines
from harness.cohorts.tables.margins import empty_rows
from harness.cohorts.tables.names import Finder, unique_names
from harness.cohorts.tables.numbers import PLAIN, Notation, find_notation
from harness.cohorts.tables.table import Reading, Table, check_size
from harness.core.errors import HarnessError
from harness.core.flag import Flag

# A table has too few words to tell more code pages apart: "°C" passes for Korean.
ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "cp1251"]
NULLS = ["", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "?", "."]
# As a number, a code such as 007 or one of many digits would not stay as it was written.
COUNTS = re.compile(r"(?:-?(?:0|[1-9][0-9]{0,5})\n)*+")
MEASURES = {mark: re.compile(rf"(?:(?:{number})\n)*+") for mark, number in PLAIN.items()}
HEAD_LETTERS = 200_000
MAX_COMMENTS = 5000


def read_delimited(path: Path, reading: Reading) -> Table:
    """Read CSV, TSV and their kin."""
    with pa.input_stream(str(path)) as stream:
        data = stream.read()
    # A smaller file is read as quickly as it is refused, and its rows are counted then.
    n_lines = data.count(b"\n") if len(data) > 10**8 else 0
    check_size(n_lines - 1, 1)
    data, flags = _as_utf8(data, reading.encoding)
    head = _head(data, reading)
    try:
        separator = find_separator(head, reading.separator)
        reader = split_lines(lines_of(data), separator)
        rows = [(row, reader.line_num) for row in islice(reader, len(head))]
        if rows and re.fullmatch(r'"?sep=."?\s*', head[0]):
            rows[0] = ([], 1)
        check_size(n_lines - 1, max((len(row) for row, _ in rows), default=0))
        layout = find_layout([row for row, _ in rows], reading)
        skip = rows[layout.start - 1][1] if layout.start else 0
        first = list(
            zip_longest(
                *(row for row, _ in rows[layout.start :] if len(row) > 1 or len(layout.names) == 1),
                fillvalue="",
            )
        )
        notation = find_notation(first[:200], reading.decimal, separator)
        # Arrow wants rows of one width, whose quotation marks touch the separator.
        body = None
        if separator != " " and not any(f'{separator} "' in line for line in head):
            body = _cells(
                data, skip, separator, _text_columns(layout, first, notation, reading), notation
            )
        # Once converted, an empty row cannot be told from a patient whose cells are all NA.
        if body is None or len(empty_rows(body)):
            data, layout = evened(data, skip, separator, layout)
            body = _cells(
                data, 0, separator, _text_columns(layout, first, notation, reading), notation
            )
    except csv.Error as error:
        raise HarnessError(
            f"Cannot split '{path.name}' into cells: {error}. Look for a quotation mark that is "
            "never closed, or set dataset.separator."
        ) from error
    if body is None:
        raise HarnessError("The file has a header but no data rows. Export it again.")
    if len(body) and any(_ran_on(str(cell), separator) for cell in body.iloc[-1]):
        raise HarnessError(
            f"A quotation mark in row {len(body)} is never closed, so it swallows the rows "
            "below. Close it or remove it."
        )
    decimal = notation.decimal if notation.certain else None
    return replace(layout.table(body, flags), separator=separator, decimal=decimal)


def _as_utf8(data: bytes, encoding: str | None) -> tuple[bytes, list[Flag]]:
    from charset_normalizer import from_bytes

    # Digits and symbols look like noise to the library, so nothing is rejected for its looks.
    matches = from_bytes(
        data, cp_isolation=[str(encoding)] if encoding else ENCODINGS, threshold=100
    )
    match = min(
        matches,
        key=lambda m: (m.encoding != "utf_8", m.chaos, m.encoding == "cp1251"),
        default=None,
    )
    if match is None:
        raise HarnessError(
            f"The file is not text in {encoding or 'a common encoding'}. Save it as CSV UTF-8, "
            "or name its encoding, as in dataset.encoding=cp1250."
        )
    message = (
        f"The file is not Unicode and was read as {match.encoding}. "
        "If letters look wrong, set dataset.encoding."
    )
    guessed = not (encoding or match.encoding.startswith("utf"))
    return data if match.encoding == "utf_8" else match.output(), [
        Flag("encoding_guessed", message)
    ] * guessed


def _head(data: bytes, reading: Reading) -> list[str]:
    """The lines by which the layout is judged: fewer of them if they are very long."""
    head: list[str] = []
    comments = letters = 0
    for line in islice(lines_of(data), MAX_COMMENTS):
        head.append(line)
        if len(head) == comments + 1 and (not line.strip() or MARKED.match(line.lstrip('"'))):
            comments += 1
            continue
        letters += len(line)
        if len(head) - comments >= (reading.header + 10 if letters > HEAD_LETTERS else HEAD_ROWS):
            break
    if "".join(head)[:400].count("\0") > 40:
        raise HarnessError("The file is not text. Check its extension, or save it as CSV UTF-8.")
    return head


def _text_columns(
    layout: Layout, first: Sequence[tuple[str, ...]], notation: Notation, reading: Reading
) -> list[bool]:
    """Which columns must stay text: all but those that start with plain numbers and are no ids."""
    names, _ = unique_names(layout.names)
    id_name = Finder(names).get(reading.id)

    def is_text(name: str, head: tuple[str, ...]) -> bool:
        cells = set(head).difference(NULLS)
        if not cells or name == id_name or has_id_name(name) or may_list_answers(head):
            return True
        lines = "\n".join(cells) + "\n"  # One match for a column, since there may be thousands.
        if "".join(cells).isdigit() or not notation.certain:
            return not COUNTS.fullmatch(lines)
        return not MEASURES[notation.decimal].fullmatch(lines)

    if len(first) != len(names):
        return [True] * len(names)
    return list(map(is_text, names, first))


def _cells(
    data: bytes, skip: int, separator: str, is_text: list[bool], notation: Notation
) -> pd.DataFrame | None:
    """None if the rows differ in width. A column that is not all numbers stays text."""
    names = [str(at) for at in range(len(is_text))]
    text = {name: pa.large_string() for name in compress(names, is_text)}
    # Arrow takes three times as long over a wide table if it must find the types itself.
    for numbers in dict.fromkeys(names[1:], pa.float64()), {}:
        with suppress(pa.ArrowInvalid):
            return pyarrow.csv.read_csv(
                pa.BufferReader(data),
                pyarrow.csv.ReadOptions(
                    column_names=names, skip_rows=skip, block_size=max(1 << 20, 2000 * len(names))
                ),
                pyarrow.csv.ParseOptions(delimiter=separator, newlines_in_values=b'"' in data),
                pyarrow.csv.ConvertOptions(
                    column_types=numbers | text,
                    null_values=NULLS,
                    true_values=[],
                    false_values=[],
                    # While the mark is in doubt, no cell with either of them is converted.
                    decimal_point=notation.decimal if notation.certain else "\x01",
                    check_utf8=False,
                ),
            ).to_pandas()
    return None


def _ran_on(cell: str, separator: str) -> bool:
    return cell.endswith(("\n", "\r")) and separator in cell
