"""Cells as categories, each under one spelling."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from harness.cohorts.tables.cells import (
    BRACKETED,
    CODE,
    MISSING,
    NO_NUMBER,
    Marks,
    category_key,
    is_no_answer,
    level_of,
    spell,
    text_of,
)

NOT_STAGED = re.compile(r"(?:y?[pc]?[TNMG]|(?i:stage|grade) )X")


@dataclass(frozen=True, eq=False)
class Categories:
    """A categorical of text, with how many cells were respelled and which gave no answer."""

    values: pd.Series
    respelled: int
    unanswered: np.ndarray


def read_categories(
    column: pd.Series,
    marks: Marks,
    decimal: str,
    labels: Mapping[str, str],
    known: Sequence[str] = (),
) -> Categories:
    """``labels`` replace codes. The ``known`` levels are answers, whatever they look like."""
    cells = text_of(column) if column.dtype == object else column
    codes, found = pd.factorize(cells, use_na_sentinel=False)
    written = [level_of(text, decimal) for text in text_of(pd.Series(found))]
    by_key = {category_key(code): label for code, label in labels.items()}
    levels = [by_key.get(category_key(level), level) for level in written]
    kept = set(map(category_key, known))
    coded = any(map(CODE.fullmatch, levels)) and all(
        CODE.fullmatch(level) or level.lower() in NO_NUMBER or is_no_answer(level)
        for level in levels
    )
    usual_marks = NO_NUMBER | {"inf", "-inf"} if coded else MISSING
    counts: Counter[str] = Counter()
    for code, level, count in zip(written, levels, np.bincount(codes).tolist(), strict=True):
        absent = level.lower() in usual_marks and category_key(level) not in kept
        if not absent and marks.words.isdisjoint((code.lower(), level.lower())):
            counts[level] += count

    spelled = [spell(code) for code in marks.codes]
    unanswered = {*spelled, *(labels.get(code, code) for code in spelled)}.intersection(counts)
    if marks.guess:
        unanswered |= _unanswered(
            [lv for lv in counts if category_key(lv) not in kept], bool(known)
        )
    for level in unanswered:
        del counts[level]

    usual: dict[str, str] = {}
    for level in sorted(counts, key=lambda level: (-counts[level], len(level), level.swapcase())):
        usual.setdefault(category_key(level), level)
    categories = sorted(usual.values(), key=float if all(map(CODE.fullmatch, counts)) else None)
    rank = {label: at for at, label in enumerate(dict.fromkeys(labels.values()))}
    categories.sort(key=lambda level: rank.get(level, len(rank)))
    place = {category_key(level): at for at, level in enumerate(categories)}
    recode = [place[category_key(level)] if level in counts else -1 for level in levels]
    values = pd.Categorical.from_codes(
        np.array(recode, np.int32)[codes], pd.Index(categories, dtype="str")
    )
    skipped = np.array([level in unanswered for level in levels])
    return Categories(
        pd.Series(values),
        counts.total() - sum(counts[level] for level in categories),
        np.flatnonzero(skipped[codes]) if unanswered else np.empty(0, int),
    )


def _unanswered(levels: list[str], others_known: bool) -> set[str]:
    """Beside a single other level, as in received/refused, such a word is itself an answer."""
    found = {level for level in levels if is_no_answer(level) or NOT_STAGED.fullmatch(level)}
    # Among other pairs of letters, TX and DK are places.
    if sum(len(level) == 2 and level.isalpha() for level in levels) > len(levels) / 2:
        found = {level for level in found if len(level) > 2}
    if others_known or len(levels) - len(found) > 1:
        return found
    return (
        set(filter(BRACKETED.fullmatch, found))
        if len(found) < len(levels) or len(found) < 2
        else set()
    )


def in_order(values: pd.Series, order: Sequence[str]) -> pd.Series:
    """An ordered categorical with these levels, among which all those of ``values`` must be."""
    place = {category_key(level): at for at, level in enumerate(order)}
    recode = np.array([*(place[category_key(level)] for level in values.cat.categories), -1])
    levels = pd.Index(order, dtype="str")
    return pd.Series(pd.Categorical.from_codes(recode[values.cat.codes], levels, ordered=True))
