"""Cells as text: missing marks, and one spelling for each category."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import TypeAlias

import numpy as np
import pandas as pd

from harness.cohorts.tables.vocabulary import NO_ANSWER, NO_RESULT

# Plain numbers go without a Series, whose cost tells in a table of thousands of columns.
Cells: TypeAlias = pd.Series | np.ndarray

SAMPLE_SIZE = 1000
MISSING = frozenset(
    {"", "na", "n/a", "n.a.", "nan", "null", "?", ".", "<na>", "\\n"}
    | {"#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"}
)
# Among words these can be answers: "none" for a drug, "-" for a negative test.
NO_NUMBER = MISSING | {"none", "missing", "-", "--", "–", "—"}
PADDING = " \t\r\n\0\x1a\xa0\u200b\u202f\u3000\ufeff"
NUMBER_LIKE = re.compile(r"[<>≤≥= ]*[-+−]?([.,]?\d[\d.,'\s]*(e[-+]?\d+)?%?|inf)", re.IGNORECASE)
CODE = re.compile(r"-?\d+(\.\d+)?")
BRACKETED = re.compile(r"\[[^\W\d][^\d\[\]]{3,}\]")
UNANSWERED_WORDS = re.compile(NO_ANSWER)
UNMEASURED_WORDS = re.compile(f"{NO_ANSWER}|{NO_RESULT}")


@dataclass(frozen=True)
class Marks:
    """Values that the user declared missing. A number matches however it is written."""

    words: frozenset[str] = frozenset()
    numbers: tuple[float, ...] = ()
    codes: tuple[float, ...] = ()
    """Numbers that were found to stand for no answer."""
    guess: bool = True
    """Whether undeclared words and codes for no answer are looked for."""

    @classmethod
    def of(cls, values: Iterable[object]) -> "Marks":
        words = frozenset(spell(value).strip().lower().replace("−", "-") for value in values)
        return cls(words, tuple(float(word) for word in words if CODE.fullmatch(word)))


@lru_cache(4096)
def plain_words(text: str) -> str:
    """In lower case, without accents or punctuation."""
    letters = unicodedata.normalize("NFKD", text.casefold())
    return " ".join(re.findall(r"(?:[^\W_]|\+)+", re.sub("[\u0300-\u036f]", "", letters)))


def shape_of(text: str) -> str:
    """The same for P001 and P002, and for all dates that are written alike."""
    return re.sub(r"\d+", "9", text)


def is_no_answer(text: str, *, among_numbers: bool = False) -> bool:
    """Such as "Refused", "9 = don't know" or "[Not Available]"."""
    if len(text) < 2 or text[-1].isdigit():
        return False
    words = UNMEASURED_WORDS if among_numbers or text[0] in "(<" else UNANSWERED_WORDS
    return bool(
        BRACKETED.fullmatch(text) or words.fullmatch(plain_words(text).lstrip("0123456789 "))
    )


def columns_of(frame: pd.DataFrame) -> list[Cells]:
    """Each column, by position."""
    frame, dtypes = frame.reset_index(drop=True), frame.dtypes.tolist()
    found: dict[int, Cells] = {}
    for plain in (np.dtype(float), np.dtype(np.int64)):
        places = [at for at, dtype in enumerate(dtypes) if dtype == plain]
        found.update(zip(places, frame.iloc[:, places].to_numpy().T, strict=True))
    return [found[at] if at in found else frame.iloc[:, at] for at in range(len(dtypes))]


def spell(cell: object) -> str:
    """A cell of any type as text; a whole number has no decimals, a missing value no text."""
    if isinstance(cell, str):
        return cell
    if isinstance(cell, float | np.floating):
        return "" if cell != cell else str(int(cell)) if cell.is_integer() else str(cell)
    if isinstance(cell, bytes):
        return cell.decode(errors="replace")
    if pd.api.types.is_scalar(cell) and pd.isna(cell):
        return ""
    return str(cell)


def is_text(column: pd.Series) -> bool:
    return column.dtype != object and pd.api.types.is_string_dtype(column.dtype)


def text_of(column: pd.Series) -> pd.Series:
    """Every cell spelled out and trimmed."""
    if not (is_text(column) or column.dtype.kind in "iu"):
        column = pd.Series([spell(cell) for cell in column], dtype="str")
    return column.astype("str").fillna("").str.strip(PADDING)


def sample_of(column: pd.Series, size: int = SAMPLE_SIZE) -> pd.Series:
    """About ``size`` cells from all over the column. An odd step sees both of alternating rows."""
    step = len(column) // size | 1
    if step > 50 and is_text(column):
        # Stepping through Arrow text first copies all of it; runs of rows cost nothing.
        starts = np.linspace(0, len(column) - size // 10, 10, dtype=int)
        return pd.concat([column.iloc[start : start + size // 10] for start in starts])
    return column if step == 1 else column.iloc[::step]


def present_in(column: pd.Series, marks: Marks) -> list[str]:
    """A sample of the cells that are not missing."""
    absent = MISSING | marks.words
    sample = text_of(sample_of(column)).tolist()
    present = [cell for cell in sample if cell.lower() not in absent]
    if 4 * len(present) < len(sample) < len(column):
        text = text_of(column)
        return sample_of(text[~text.str.lower().isin(absent)]).tolist()
    return present


def category_key(level: str) -> str:
    """What stays of a category without letter case, letter width and a closing full stop."""
    key = unicodedata.normalize("NFKC", level).casefold().removesuffix(".")
    # Genotypes AA, Aa and aa differ by case alone.
    return level if len(key) == 2 and key[0] == key[1] else key


def level_of(text: str, decimal: str) -> str:
    """The same text for 1, 1.0 and "1", and for TRUE and True."""
    number = text.replace(decimal, ".")
    if "." in number and CODE.fullmatch(number):
        return number.rstrip("0").removesuffix(".")
    if text.lower() in ("true", "false"):
        return text.capitalize()
    return " ".join(unicodedata.normalize("NFC", text).split())


def is_number(cell: str) -> bool:
    return NUMBER_LIKE.fullmatch(cell) is not None


def is_word(cell: str) -> bool:
    # Na is sodium; NA is missing.
    return cell == "Na" or not (cell.lower() in NO_NUMBER or is_number(cell))
