"""Cells as numbers, in the ways laboratories and spreadsheets write them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from numbers import Real

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from harness.cohorts.tables.cells import (
    NO_NUMBER,
    Cells,
    Marks,
    is_no_answer,
    is_text,
    sample_of,
    text_of,
)
from harness.cohorts.tables.compound import may_list_answers

OTHER_MARK = {".": ",", ",": "."}
EXPONENT = r"(?:[eE][-+]?[0-9]+)?"
PLAIN = {
    mark: rf"[-+]?(?:[0-9]+(?:[{mark}][0-9]*)?|[{mark}][0-9]+){EXPONENT}" for mark in OTHER_MARK
}
GROUPED = {
    mark: rf"[-+]?[1-9][0-9]{{0,2}}(?:[{other} '][0-9]{{3}})+(?:[{mark}][0-9]*)?"
    for mark, other in OTHER_MARK.items()
}
# Not Unicode's own folding, which would turn 10² into 102.
TYPED = str.maketrans(
    {chr(0xFEE0 + code): chr(code) for code in range(0x21, 0x7F)}
    | dict.fromkeys("−–", "-")
    | dict.fromkeys("\xa0\u2009\u202f", " ")
    | {"\u2019": "'", "≤": "<", "≥": ">"}
)
LIMIT = re.compile(r"[<>]=? *")
READ, AT_LIMIT, DECLARED, UNANSWERED, AMBIGUOUS, STRAY = range(6)


@dataclass(frozen=True)
class Notation:
    """The decimal mark. Only if it is ``certain`` does the other mark group thousands."""

    decimal: str
    certain: bool = False


@dataclass(frozen=True, eq=False)
class Numbers:
    """A column's values, NaN where there is none, and how each cell fared (READ ... STRAY)."""

    values: np.ndarray
    fate: np.ndarray
    infinite: np.ndarray
    decimal: str

    def rows(self, fate: int) -> np.ndarray:
        return np.flatnonzero(self.fate == fate)


def find_notation(
    columns: Iterable[Iterable[object]], given: str | None, separator: str | None
) -> Notation:
    """The decimal mark shown by those of these cells that can be read in only one way, as 0,5."""
    if given:
        return Notation(given, certain=True)
    written = ([cell for cell in column if isinstance(cell, str)] for column in columns)
    cells = [cell for column in written if not may_list_answers(column) for cell in column]
    text = text_of(pd.Series(cells, dtype="str")).str.replace(
        r" ?[%°µA-Za-z][^ ]*$", "", regex=True
    )
    point, comma = (text.str.fullmatch(f"{PLAIN[mark]}|{GROUPED[mark]}") for mark in ".,")
    points, commas = (point & ~comma).sum(), (comma & ~point).sum()
    if points == commas:
        return Notation("," if separator == ";" else ".")
    return Notation("." if points > commas else ",", certain=not (points and commas))


def is_stored_as_numbers(column: Cells) -> bool:
    return column.dtype.kind in "iuf"


def read_numbers(column: Cells, marks: Marks, notation: Notation) -> Numbers:
    """Parse a column. ``<0.5`` and ``>1000`` give the limit itself; infinity is missing."""
    decimal = notation.decimal
    if isinstance(column, np.ndarray) or is_stored_as_numbers(column):
        numbers = (
            column.to_numpy(float, na_value=np.nan) if isinstance(column, pd.Series) else column
        )
        values = np.array(numbers, float)
        fate = np.zeros(len(values), np.int8)
    else:
        # A sheet's true numbers sit beside typed text and owe nothing to the decimal mark.
        stored = np.zeros(len(column), bool)
        if not is_text(column):
            column = column.astype(object)
            stored[:] = [isinstance(cell, Real) and not isinstance(cell, bool) for cell in column]
        text = text_of(column.mask(stored, "") if stored.any() else column)
        values, fate = _parse(text, marks, notation)
        if (fate == STRAY).any() and text.str.contains(OTHER_MARK[decimal], regex=False).any():
            other = replace(notation, decimal=OTHER_MARK[decimal], certain=False)
            retry = _parse(text, marks, other)
            if retry[1].max() < AMBIGUOUS:
                (values, fate), decimal = retry, other.decimal
        if stored.any():
            values[stored] = column[stored].to_numpy(dtype=float)
    for absent, reason in (marks.numbers, DECLARED), (marks.codes, UNANSWERED):
        if absent:
            fate[np.isin(values, absent) & (fate == READ)] = reason
            values[fate == reason] = np.nan
    if len(infinite := np.isinf(values).nonzero()[0]):
        values[infinite] = np.nan
    return Numbers(values, fate, infinite, decimal)


def _parse(text: pd.Series, marks: Marks, notation: Notation) -> tuple[np.ndarray, np.ndarray]:
    """Arrow converts the plain numbers; Python reads each distinct other cell once."""
    cells = pa.chunked_array(pa.array(text))
    plain = f"^{PLAIN[notation.decimal]}$"
    # A sample usually shows every odd spelling, which spares matching the pattern on all cells.
    seen = pa.array(sample_of(text))
    seen = seen.filter(pc.invert(pc.match_substring_regex(seen, plain)))
    odd = pc.is_in(cells, pc.unique(seen)) if len(seen) else None
    if notation.decimal == ",":
        pointed = pc.match_substring(cells, ".")
        odd = pointed if odd is None else pc.or_(odd, pointed)
    try:
        values = _convert(cells, odd, notation.decimal)
    except pa.ArrowInvalid:
        odd = pc.invert(pc.match_substring_regex(cells, plain))
        values = _convert(cells, odd, notation.decimal)
    fate = np.zeros(len(values), np.int8)
    if odd is not None and len(rows := np.flatnonzero(odd.to_numpy())):
        codes, found = pd.factorize(text.iloc[rows])
        parsed = np.array([_parse_cell(cell, marks, notation) for cell in found.tolist()])
        values[rows], fate[rows] = parsed[codes].T
    return values, fate


def _convert(cells: pa.ChunkedArray, odd: pa.ChunkedArray | None, decimal: str) -> np.ndarray:
    if odd is not None:
        cells = pc.if_else(odd, None, cells)
    if decimal == ",":
        cells = pc.replace_substring(cells, ",", ".", max_replacements=1)
    return np.require(cells.cast(pa.float64()).to_numpy(), requirements="W")


def _parse_cell(cell: str, marks: Marks, notation: Notation) -> tuple[float, int]:
    if cell.lower() in NO_NUMBER:
        return np.nan, READ
    if cell.lower() in marks.words:
        return np.nan, DECLARED
    cell, fate = cell.translate(TYPED), READ
    if limit := LIMIT.match(cell):
        cell, fate = cell[limit.end() :], AT_LIMIT
    if re.fullmatch(r"[-+]?(inf|infinity|∞)", cell.lower()):
        return np.inf, READ
    mark, other = notation.decimal, OTHER_MARK[notation.decimal]
    if not re.fullmatch(f"{PLAIN[mark]}|{GROUPED[mark]}", cell):
        return np.nan, UNANSWERED if is_no_answer(cell, among_numbers=True) else STRAY
    if not notation.certain and re.fullmatch(PLAIN[other], cell) and other in cell:
        return np.nan, AMBIGUOUS
    return float(re.sub(f"[{other} ']", "", cell).replace(",", ".")), fate
