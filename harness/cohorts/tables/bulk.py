"""The quick way through a long text file: Arrow splits it and converts the plain numbers."""

import re
from itertools import zip_longest

import pandas as pd
import pyarrow as pa

from harness.cohorts.tables.infer import has_id_name
from harness.cohorts.tables.layout import Layout, empty_rows
from harness.cohorts.tables.names import Finder, unique_names
from harness.cohorts.tables.numbers import PLAIN, Notation, find_notation
from harness.cohorts.tables.table import Reading, Table

NULLS = ["", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "?", "."]
COUNTS = re.compile(r"(?:-?(?:0|[1-9][0-9]{0,5})\n)*+")
MEASURES = {mark: re.compile(rf"(?:(?:{number})\n)*+") for mark, number in PLAIN.items()}


def read_even_rows(
    data: bytes, skip: int, separator: str, head: list[list[str]], layout: Layout, reading: Reading
) -> Table | None:
    """The rows after line ``skip``, of which ``head`` are the first; None if their widths vary."""
    names, _ = unique_names(layout.names)
    rows = [*filter(None, head), *_later_rows(data, separator, len(names))]
    first = list(zip_longest(*rows, fillvalue=""))
    if len(first) != len(names):
        return None
    cells = [pd.Series(column, dtype="str") for column in first[:200]]
    notation = find_notation(cells, reading.decimal, separator)
    text = [pa.large_string()] * len(names)
    id_name = Finder(names).by_name(reading.id) if reading.id is not None else ""
    if id_name is not None:
        types = [
            pa.large_string() if name == id_name else _type_of(name, column, notation)
            for name, column in zip(names, first, strict=True)
        ]
        body = _read(data, skip, separator, types, notation.decimal)
        # Once converted, an empty row cannot be told from a patient whose cells are all NA.
        if body is not None and not len(empty_rows(body)):
            return Table(body, decimal=notation.decimal if notation.certain else None)
    body = _read(data, skip, separator, text, ".")
    return None if body is None else Table(body)


def _later_rows(data: bytes, separator: str, width: int) -> list[list[str]]:
    """Unquoted rows from all over the file, since one odd cell there means reading it twice."""
    rows = []
    for offset in range(1 << 16, len(data), max(1 << 16, len(data) // 300)):
        if start := data.find(b"\n", offset, offset + (1 << 16)) + 1:
            lines = data[start : start + 15 * width + 200].decode(errors="ignore").splitlines()[:-1]
            rows += [line.split(separator) for line in lines if '"' not in line]
    return [row for row in rows if len(row) == width]


def _type_of(name: str, head: tuple[str, ...], notation: Notation) -> pa.DataType:
    """A numeric type, unless the sampled cells are not plain numbers or may be an id's."""
    cells = set(head).difference(NULLS)
    if not cells or has_id_name(name):
        return pa.large_string()
    lines = "\n".join(cells) + "\n"  # One match for a column, since there may be thousands.
    if COUNTS.fullmatch(lines):
        return pa.float64() if notation.certain else pa.int64()
    plain = notation.certain and MEASURES[notation.decimal].fullmatch(lines)
    return pa.float64() if plain and not "".join(cells).isdigit() else pa.large_string()


def _read(
    data: bytes, skip: int, separator: str, types: list[pa.DataType], decimal: str
) -> pd.DataFrame | None:
    from pyarrow import csv

    columns = {str(at): kind for at, kind in enumerate(types)}
    block = max(1 << 20, 2000 * len(types))
    try:
        table = csv.read_csv(
            pa.BufferReader(data),
            csv.ReadOptions(column_names=list(columns), skip_rows=skip, block_size=block),
            csv.ParseOptions(delimiter=separator, newlines_in_values=b'"' in data),
            csv.ConvertOptions(
                column_types=columns, null_values=NULLS, decimal_point=decimal, check_utf8=False
            ),
        )
    except pa.ArrowInvalid:
        return None
    # Numbers stay in Arrow's memory until they are copied, once, into the features.
    kept = {kind: pd.ArrowDtype(kind) for kind in (pa.float64(), pa.int64())}
    if table.num_columns > table.num_rows:  # Here pandas' work for each column costs more.
        del kept[pa.float64()]
    return table.to_pandas(types_mapper=kept.get)
