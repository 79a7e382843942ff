"""Rows and columns around a table's cells: empty ones, comments, end marks and totals."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from harness.cohorts.tables.cells import (
    is_number,
    is_word,
    spell,
    text_of,
)
from harness.core.flag import Flag
from harness.core.text import counted

COLUMNS_SEEN = 300
# Not an id such as #12, nor a spreadsheet's error.
COMMENT = re.compile(r"(?:[#!]|//)(?:$|\s*[^\s\dA-Z]|\s+\D|[A-Z][a-z])")
END = re.compile(
    r"\W*(end|eof|ende|fin)\b.*|.*[_ ]end\W*|\W*\d+ (rows?|records?)\b.*", re.IGNORECASE
)
SUMMARY = re.compile(
    r"(grand |sub)?(totals?|totale|totaal|sum|summe|gesamt|mean|average|median|sd)\s*(\(.*\))?:?",
    re.IGNORECASE,
)


def empty_rows(body: pd.DataFrame) -> np.ndarray:
    """The positions of rows in which every cell is blank."""
    empty = np.arange(len(body))
    # Numeric columns are the quickest to rule rows out.
    for at in np.argsort([dtype.kind == "O" for dtype in body.dtypes.tolist()], kind="stable"):
        if not len(empty):
            break
        column = body.iloc[:, at]
        empty = empty[is_blank(column if len(empty) == len(body) else column.iloc[empty])]
    return empty


def is_comment(cells: Sequence[str]) -> bool:
    """A line that starts with #, ! or the like and holds no measurement."""
    return bool(cells and COMMENT.match(cells[0])) and not any(map(is_number, cells[1:]))


def comments_flag(count: int) -> list[Flag]:
    message = f"Skipped {counted(count, 'line')} of comments or repeated headings among the rows."
    return [Flag("comment_rows", message)] if count else []


def remark_rows(body: pd.DataFrame, names: list[str]) -> list[int]:
    """The positions of comment lines, and of copies of the header."""
    if body.dtypes.iloc[0].kind != "O" or body.shape[1] < 2:
        return []
    first = text_of(body.iloc[:, 0])
    found = np.flatnonzero(first.str.startswith(("#", "!", "//")) | (first == (names[0] or None)))
    if 2 * len(found) > len(body):
        return []
    rows = ([spell(cell).strip() for cell in body.iloc[at]] for at in found)
    return [
        at for at, row in zip(found.tolist(), rows, strict=True) if row == names or is_comment(row)
    ]


def is_summary(body: pd.DataFrame, at: int) -> bool:
    """A lone footnote, or a row whose only word is a "Total" that its column has not used."""
    cells = [spell(cell).strip() for cell in body.iloc[at, :COLUMNS_SEEN]]
    words = [(column, cell) for column, cell in enumerate(cells) if is_word(cell)]
    if len(words) != 1:
        return False
    if len(cells) > 1 and not any(cells[1:]):
        return (
            len(cells[0].split()) > 2
            or bool(END.fullmatch(cells[0]))
            or not any(map(str.isalnum, cells[0]))
        )
    if not SUMMARY.fullmatch(words[0][1]):
        return False
    column, label = words[0]
    return not (text_of(body.iloc[:at, column]) == label).any()


def is_blank(column: pd.Series) -> np.ndarray:
    return (column.isna() if column.dtype.kind in "if" else text_of(column) == "").to_numpy()
