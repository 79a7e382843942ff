"""Cells that hold several values: two numbers, as 120/80, or several answers, as 1,5."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Literal

import numpy as np
import pandas as pd

from harness.cohorts.tables.cells import NO_NUMBER, is_no_answer, text_of

PART = r"(?:0|[1-9]\d{0,2})(?:[.,]\d+)?"
PAIR = re.compile(rf"({PART})\s*/\s*({PART})(\s*[^\W\d].*)?")
CODE_LIST = re.compile(r"(?:0|[1-9]\d?)(?:(?:\s*[,;|]\s*| )(?:0|[1-9]\d?))*")
MAX_ANSWERS = 30


def answered(cells: Iterable[str]) -> list[str]:
    """The cells that are no mark for a missing number."""
    return [
        cell
        for cell in cells
        if cell.lower() not in NO_NUMBER and not is_no_answer(cell, among_numbers=True)
    ]


def are_pairs(present: Sequence[str]) -> bool:
    """Genotypes such as 0/1 are categories, and 03/15 is a date."""
    pairs = [match for cell in present if (match := PAIR.fullmatch(cell))]
    if 5 * len(pairs) < 4 * len(present) or len(set(present)) < 3:
        return False
    return any(
        re.match(r"\d\d", pair[1]) or re.match(r"\d\d", pair[2]) for pair in pairs
    ) and not any(re.search(r"\b0\d", cell) for cell in present)


def split_pairs(column: pd.Series) -> list[pd.Series]:
    """The first and the second numbers. Any other cell goes with the first, to be judged there."""
    codes, cells = pd.factorize(text_of(column))
    matches = [(PAIR.fullmatch(cell), cell) for cell in cells]
    parts = [(m[1] + (m[3] or ""), m[2] + (m[3] or "")) if m else (cell, "") for m, cell in matches]
    return [pd.Series(pd.array(part, dtype="str").take(codes)) for part in zip(*parts, strict=True)]


def answers_in(cell: str) -> list[str]:
    # A reader may have taken 1,5 for 1.5.
    marks = r"[,;|. ]" if CODE_LIST.fullmatch(cell.replace(".", ",")) else r"[,;|]"
    return [part.strip() for part in re.split(marks, cell) if part.strip()]


def several_answers(present: Sequence[str]) -> Literal["yes", "maybe", "no"]:
    """Whether cells list the options that were ticked. "maybe" if they could be decimals."""
    coded = all(map(CODE_LIST.fullmatch, present))
    if not coded and any(re.fullmatch(r"[^a-z]*\d[^a-z]*", cell.lower()) for cell in present):
        return "no"
    cells = {cell: answers_in(cell) for cell in present}
    lists = [parts for parts in cells.values() if len(parts) > 1]
    alone = {parts[0] for parts in cells.values() if len(parts) == 1}
    options = Counter(part for parts in cells.values() for part in parts)
    if not lists or len(options) > MAX_ANSWERS or any(len(set(p)) < len(p) for p in lists):
        return "no"
    if not coded:
        reused = sum(count > 1 for count in options.values())
        return (
            "yes" if len(lists) >= 3 and 2 * len(alone) >= len(options) <= 1.25 * reused else "no"
        )
    if not all(re.fullmatch(r"\d+(,\d+)?", cell) for cell in cells):
        return "yes" if len(lists) >= 3 else "no"
    seconds = {parts[1] for parts in lists}
    strange = seconds - alone - {parts[0] for parts in lists}
    whole = sum(len(cells[cell]) == 1 for cell in present) / len(present)
    rising = all(int(first) < int(second) for first, second in lists)
    if 3 * len(strange) > len(seconds) or (whole < 0.2 and not (rising and len(lists) >= 6)):
        return "no"
    return "yes" if rising and len(lists) >= 3 and len(seconds) > 1 else "maybe"


def may_list_answers(cells: Sequence[str]) -> bool:
    """Whether the commas in these cells could part codes, and so show no decimal mark."""
    if "," not in "".join(cells):
        return False
    present = answered(cell.strip() for cell in cells)
    return all(map(CODE_LIST.fullmatch, present)) and several_answers(present) != "no"


def options_of(column: pd.Series) -> list[str]:
    found = {part for cell in answered(text_of(column).unique()) for part in answers_in(cell)}
    return sorted(found, key=lambda option: (option.zfill(2), option))


def split_answers(
    column: pd.Series, options: Sequence[str], absent: frozenset[str]
) -> list[np.ndarray]:
    """For each option, 1 where it was ticked and 0 where only others were."""
    codes, cells = pd.factorize(text_of(column))
    given = set(answered(cell for cell in cells if cell.lower() not in absent))
    ticks = [
        [option in answers_in(cell) if cell in given else np.nan for cell in cells]
        for option in options
    ]
    return [np.array(tick, float)[codes] for tick in ticks]
