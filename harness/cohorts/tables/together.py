"""What a column shows only beside the others: codes for no answer, ticked boxes, shared scales."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace

import numpy as np

from harness.cohorts.tables.categories import in_order
from harness.cohorts.tables.cells import CODE, plain_words, spell, text_of
from harness.cohorts.tables.codes import CODES, ENOUGH, LONGEST_SCALE, find_codes
from harness.cohorts.tables.infer import words_of
from harness.cohorts.tables.parse import Source
from harness.cohorts.tables.parsed import Parsed
from harness.cohorts.tables.scales import odd_one_out
from harness.core.errors import HarnessError

TICKS = re.compile(
    r"x|y|yes|true|on|checked|selected|ticked|present|ja|oui|si|[✓✔☑☒]", re.IGNORECASE
)
NO_TICKS = re.compile(r"0|n|no|false|unchecked|normal|neg(ative)?|absent", re.IGNORECASE)
# A later export may write the same boxes in another way.
BOX = dict.fromkeys(["", "0", "False", "Unchecked"], "no") | dict.fromkeys(
    ["1", "True", "Checked"], "yes"
)


def settle_codes(
    sources: dict[str, Source], parsed: dict[str, Parsed], parse: Callable[[Source], Parsed]
) -> None:
    """Read again, in place, the columns that turn out to hold codes for no answer."""
    columns, ranges = {}, {}
    for name, found in parsed.items():
        if isinstance(values := found.values, np.ndarray) and sources[name].marks.guess:
            ranges[name] = found.range
            if "detection_limits" in found.rows:
                values = np.delete(values, found.rows["detection_limits"])
            # What a model was trained on is a value in new rows too, however few they are.
            if (trained := sources[name].about.range) and not CODES.isdisjoint(found.range):
                values = np.r_[values, _spread(*trained)]
            columns[name] = values
    known = {code for name in columns for code in sources[name].marks.codes}
    for name, codes in find_codes(columns, ranges, known).items():
        low, high = sources[name].about.range or (np.inf, -np.inf)
        sources[name] = sources[name].with_codes(tuple(c for c in codes if not low <= c <= high))
        parsed[name] = parse(sources[name])


def _spread(low: float, high: float) -> np.ndarray:
    """Values over a range: each of them, if it is that of a scale."""
    is_scale = high - low <= LONGEST_SCALE and not (low % 1 or high % 1)
    return np.linspace(low, high, int(high - low) + 1 if is_scale else ENOUGH)


def settle_boxes(sources: dict[str, Source], parsed: dict[str, Parsed]) -> None:
    """Read again, in place, each column of one label or a blank as yes and no."""
    single = {
        name: found
        for name, found in parsed.items()
        if found.values is not None and found.flaw == "constant"
    }
    blanks = {name: (text_of(sources[name].column) == "").to_numpy() for name in single}
    labels = {name: (found.levels or [spell(found.range[0])])[0] for name, found in single.items()}
    boxes = [
        name
        for name, label in labels.items()
        if blanks[name].any() and not NO_TICKS.fullmatch(label) and not single[name].is_ordinal
    ]
    if not boxes:
        return
    # A unit or a laboratory's name is blank just where its test is.
    gaps = {
        np.isnan(found.values).tobytes()
        for name, found in parsed.items()
        if isinstance(found.values, np.ndarray) and name not in single
    }
    boxes = [n for n in boxes if TICKS.fullmatch(labels[n]) or blanks[n].tobytes() not in gaps]
    several = len({blanks[name].tobytes() for name in boxes if blanks[name].mean() > 0.1}) >= 3
    for name in boxes:
        label, share = labels[name], blanks[name].mean()
        # By itself it could be a constant with a few gaps, or a rare remark.
        if CODE.fullmatch(label):
            is_box = several and label.isdecimal()
        else:
            is_box = several or TICKS.fullmatch(label) is not None or 0.1 < share < 0.95
        if is_box:
            source = sources[name]
            codes = [code for code, text in source.about.value_labels.items() if text == label]
            said = "" if TICKS.fullmatch(label) or CODE.fullmatch(label) else label
            about = replace(
                source.about,
                value_labels=BOX | dict.fromkeys([label, *codes], "yes"),
                label=source.about.label or said,
            )
            sources[name] = replace(source, about=about)
            parsed[name] = replace(sources[name].categorical(), note="a ticked box: blank means no")


def settle_scales(parsed: dict[str, Parsed], nominal: Collection[str]) -> None:
    """Give items, in place, the whole of the scale they share. Ask where an order is in doubt."""
    uses = Counter(found.levels for found in parsed.values() if found.is_ordinal)
    scales = sorted(uses, key=lambda scale: (-len(scale), scale))
    unordered = {}
    for name, found in parsed.items():
        if name in nominal or len(levels := found.levels) < 2:
            continue
        # Two levels are a scale only beside several items that have it.
        whole = next((scale for scale in scales if set(levels) <= set(scale)), None)
        if whole and (len(levels) > 2 or uses[whole] > 1) and not all(map(CODE.fullmatch, levels)):
            note = found.note.replace(
                "binary" if len(levels) == 2 else f"{len(levels)} levels", f"{len(whole)} levels", 1
            )
            parsed[name] = replace(found, values=in_order(found.values, whole), note=note)
        elif not found.is_ordinal:
            unordered[name] = levels
    _ask_for_order(unordered)


def _ask_for_order(columns: Mapping[str, tuple[str, ...]]) -> None:
    shared = Counter(columns.values())
    for name, levels in columns.items():
        if odd := odd_one_out(levels, words_of(name)):
            raise HarnessError(
                f"Column '{name}' holds the steps of a scale, and also '{odd[0]}'. If that means "
                f"no answer, declare it with dataset.missing=[MARK]. If it is a step, put it in "
                f'its place in "dataset.ordinal={{{name}:[{",".join(odd[1])}]}}". If the levels '
                f'have no order, set "dataset.categorical=[{name}]".'
            )
        # Items in words that are not known here still repeat them: "helt enig", "litt enig".
        words = Counter(word for level in levels for word in set(plain_words(level).split()))
        graded = sum(
            any(words[word] > 1 for word in plain_words(level).split()) for level in levels
        )
        if (
            shared[levels] >= 3
            and 4 <= len(levels) <= 7
            and 2 * graded > len(levels)
            and min(map(len, levels)) > 3
        ):
            names = ",".join(other for other in columns if columns[other] == levels)
            raise HarnessError(
                f"Columns {names} share answers that look like a scale, in an order that is not "
                f'known. Give it for each, lowest first, as in "dataset.ordinal={{{name}:'
                f'[{",".join(levels)}]}}". If there is none, set "dataset.categorical=[{names}]".'
            )
