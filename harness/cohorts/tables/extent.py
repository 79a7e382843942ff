"""How far a workbook's cells reach, found before the library fills the whole rectangle."""

import re
import struct
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from harness.core.errors import HarnessError

# A rectangle of up to this many cells is built whatever it holds.
SMALL = 2_000_000
MAX_EMPTINESS = 50
XLSX_CELL = re.compile(rb""" r=["']([A-Z]+)(\d+)["'][^>/]*>\s*<[^/]""")
XLS_DIMENSION = re.compile(rb"\0\x02\x0e\0(..\0\0..[\0\x01]\0.\0.[\0\x01])\0\0", re.DOTALL)
XLSB_DIMENSION = re.compile(rb"\x94\x01\x10(.{16})", re.DOTALL)
ODS_TAG = re.compile(rb"<table:(?:covered-)?table(-row|-cell|)(?=[\s/>])([^>]*)>")
ODS_REPEAT = re.compile(rb"""-repeated=["'](\d+)""")


def _check_extent(path: Path, rows: int, columns: int, n_cells: int) -> None:
    """Refuse a sheet that is nearly all empty space."""
    if rows * columns > max(SMALL, MAX_EMPTINESS * n_cells):
        raise HarnessError(
            f"A sheet of '{path.name}' reaches to row {rows:,} and column {columns:,}, but is "
            "nearly empty: a stray cell lies far outside the table. Delete it (Ctrl+End finds "
            "it), or save the table as CSV."
        )


def check_sheets(path: Path) -> None:
    """Check each sheet, by its cells or else by the size that it states."""
    if not zipfile.is_zipfile(path):
        for dimension in XLS_DIMENSION.findall(data := path.read_bytes()):
            _, rows, _, columns = struct.unpack("<2I2H", dimension)
            _check_extent(path, rows, columns, len(data) // 10)
        return
    with zipfile.ZipFile(path) as book:
        for part in book.infolist():
            with book.open(part) as file:
                if re.fullmatch(r"xl/worksheets/[^/]+\.xml", part.filename):
                    _check_extent(path, *_xlsx_extent(file))
                elif re.fullmatch(r"xl/worksheets/[^/]+\.bin", part.filename):
                    if stated := XLSB_DIMENSION.search(file.read(1000)):
                        _, row, _, column = struct.unpack("<4I", stated[1])
                        _check_extent(path, row + 1, column + 1, part.file_size // 10)
                elif part.filename == "content.xml":
                    for extent in _ods_extents(file):
                        _check_extent(path, *extent)


def _pieces(file: IO[bytes]) -> Iterator[bytes]:
    """The XML in parts that end with a row."""
    rest = b""
    while block := file.read(1 << 22):
        piece, end, rest = (rest + block).rpartition(b"row>")
        yield piece + end


def _xlsx_extent(file: IO[bytes]) -> tuple[int, int, int]:
    rows = columns = n_cells = 0
    for piece in _pieces(file):
        if cells := XLSX_CELL.findall(piece):
            letters = max({letters for letters, _ in cells}, key=lambda word: (len(word), word))
            column = sum((letter - 64) * 26**at for at, letter in enumerate(letters[::-1]))
            rows, columns, n_cells = (
                max(rows, int(cells[-1][1])),
                max(columns, column),
                n_cells + len(cells),
            )
    return rows, columns, n_cells


def _ods_extents(file: IO[bytes]) -> Iterator[tuple[int, int, int]]:
    row = column = rows = columns = n_cells = 0
    for piece in _pieces(file):
        for kind, attributes in ODS_TAG.findall(piece):
            repeat = int(found[1]) if (found := ODS_REPEAT.search(attributes)) else 1
            if kind == b"-row":
                row, column = row + repeat, 0
            elif kind == b"-cell":
                column += repeat
                if b"value-type" in attributes:
                    rows, columns, n_cells = row, max(columns, column), n_cells + 1
            else:
                yield rows, columns, n_cells
                row = rows = columns = n_cells = 0
    yield rows, columns, n_cells
