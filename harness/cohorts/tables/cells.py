"""Cells as text: missing marks, and one spelling for each category."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import pandas as pd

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


@dataclass(frozen=True)
class Marks:
    """Values that the user declared missing. A number matches however it is written."""

    words: frozenset[str] = frozenset()
    numbers: tuple[float, ...] = ()

    @classmethod
    def of(cls, values: Iterable[object]) -> "Marks":
        words = frozenset(spell(value).strip().lower().replace("−", "-") for value in values)
        return cls(words, tuple(float(word) for word in words if CODE.fullmatch(word)))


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


def category_key(level: str) -> str:
    """What stays of a category without letter case, letter width and a closing full stop."""
    key = unicodedata.normalize("NFKC", level).casefold().removesuffix(".")
    # Genotypes AA, Aa and aa differ by case alone.
    return level if len(key) == 2 and key[0] == key[1] else key


def read_categories(column: pd.Series, marks: Marks, decimal: str) -> tuple[pd.Series, int]:
    """A categorical of text, and how many cells were respelled to match a commoner spelling."""
    codes, found = pd.factorize(text_of(column) if column.dtype == object else column)
    levels = [level_of(text, decimal) for text in text_of(pd.Series(found))]
    coded = any(map(CODE.fullmatch, levels)) and all(
        CODE.fullmatch(level) or level.lower() in NO_NUMBER for level in levels
    )
    absent = marks.words | (NO_NUMBER | {"inf", "-inf"} if coded else MISSING)
    counts: dict[str, int] = {}
    for level, count in zip(levels, np.bincount(codes + 1)[1:], strict=True):
        if level.lower() not in absent:
            counts[level] = counts.get(level, 0) + int(count)

    usual: dict[str, str] = {}
    for level in sorted(counts, key=lambda level: (-counts[level], len(level), level.swapcase())):
        usual.setdefault(category_key(level), level)
    categories = sorted(usual.values(), key=float if coded else None)
    place = {category_key(level): at for at, level in enumerate(categories)}
    recode = [place[category_key(level)] if level in counts else -1 for level in levels]
    values = pd.Categorical.from_codes(
        np.array([*recode, -1], np.int32)[codes], pd.Index(categories, dtype="str")
    )
    return pd.Series(values), sum(counts.values()) - sum(counts[level] for level in categories)


def level_of(text: str, decimal: str) -> str:
    """The same text for 1, 1.0 and "1", and for TRUE and True."""
    number = text.replace(decimal, ".")
    if "." in number and CODE.fullmatch(number):
        return number.rstrip("0").removesuffix(".")
    if text.lower() in ("true", "false"):
        return text.capitalize()
    return " ".join(unicodedata.normalize("NFC", text).split())
