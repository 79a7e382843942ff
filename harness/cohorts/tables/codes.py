"""Numbers that stand for no answer, such as -999, or 9 on an item from 0 to 3.

A code is a customary number that lies apart from the rest of its column. Where it could as well
be a value, the user is asked.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from harness.cohorts.tables.cells import spell
from harness.core.errors import HarnessError

NINES = {float("9" * n + end) for n in range(2, 10) for end in ("", ".9", ".99")}
LONG = NINES | {
    float(code)
    for n in range(1, 7)
    for code in (*(digit * (n + 1) for digit in "5678"), *("9" * n + last for last in "678"))
}
CODES = frozenset({7, 8, 9, *range(-9, 0), *LONG, *(-code for code in LONG)})
# With fewer values a gap says nothing about a short code.
ENOUGH = 20
LONGEST_SCALE = 10


class Evidence(IntEnum):
    WEAK = 0
    DOUBTFUL = 1
    CLEAR = 2


@dataclass(frozen=True)
class Suspect:
    """Customary codes at one end of a column, and the range of its other values."""

    codes: tuple[float, ...]
    evidence: Evidence
    n_cells: int
    low: float
    high: float

    @property
    def is_one_digit(self) -> bool:
        """Whether it could also be the tail of a count."""
        return 0 < self.codes[0] <= 9


def find_codes(
    columns: Mapping[str, np.ndarray],
    ranges: Mapping[str, tuple[float, float]],
    known: Collection[float] = (),
) -> dict[str, tuple[float, ...]]:
    """The codes of each column that has any.

    ``ranges`` has each column's lowest and highest value; ``known`` are a saved model's codes.
    """
    suspects = [
        (name, suspect)
        for name, values in columns.items()
        if _ends_in_code(*ranges[name])
        for suspect in _suspects(values)
    ]
    items = {name: suspect for name, suspect in suspects if suspect.is_one_digit}
    # Items of one questionnaire share their gap. In counts it falls by chance, and most have none.
    gapless = sum(
        low in (0, 1) and 5 < high < 30 and high % 1 == 0 and name not in items
        for name, (low, high) in ranges.items()
    )
    shared = len(items) > max(1, gapless) and sum(s.n_cells for s in items.values()) > 3
    below_zero = sum(s.evidence == Evidence.WEAK and s.codes[0] < 0 for _, s in suspects)

    found: dict[str, tuple[float, ...]] = {}
    for name, suspect in suspects:
        evidence = suspect.evidence
        if set(suspect.codes) <= set(known):
            evidence = Evidence.CLEAR
        elif suspect.is_one_digit:
            if shared and 3 * suspect.n_cells < len(columns[name]):
                evidence = Evidence.CLEAR
            elif gapless >= ENOUGH or (gapless and suspect.codes == (7,)):
                evidence = Evidence.WEAK
        elif evidence == Evidence.WEAK and suspect.codes[0] < 0 and below_zero >= 3:
            evidence = Evidence.DOUBTFUL
        if evidence == Evidence.DOUBTFUL:
            raise _question(name, suspect)
        if evidence == Evidence.CLEAR:
            found[name] = (*found.get(name, ()), *suspect.codes)
    return found


def _ends_in_code(low: float, high: float) -> bool:
    return (low < 0 and low in CODES) or (high > 0 and high in CODES)


def _question(name: str, suspect: Suspect) -> HarnessError:
    codes = ",".join(map(spell, suspect.codes))
    return HarnessError(
        f"Column '{name}' runs from {suspect.low:g} to {suspect.high:g}, but {suspect.n_cells:,} "
        f"cells hold {codes.replace(',', ' or ')}. If that means no answer, set "
        f'"dataset.missing={{{name}:[{codes}]}}", or dataset.missing=[{codes}] for all columns. If '
        f'it is a value, set "dataset.missing={{{name}:[]}}", or dataset.missing=[] for all.'
    )


def _suspects(values: np.ndarray) -> list[Suspect]:
    found, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    suspects = []
    start, end = 0, len(found)
    while start < end - 1 and found[start] < 0 and found[start] in CODES:
        start += 1
    while end > start + 1 and found[end - 1] > 0 and found[end - 1] in CODES:
        end -= 1
    # The innermost gap that is wide enough parts the values from the codes.
    for cut in range(start, 0, -1):
        if (
            evidence := _below(found[:cut], counts[:cut], found[cut:end], counts.sum())
        ) is not None:
            cells = int(counts[:cut].sum())
            suspects.append(
                Suspect(tuple(found[:cut].tolist()), evidence, cells, found[cut], found[end - 1])
            )
            break
    else:
        cut = 0
    first = cut
    for cut in range(end, len(found)):
        evidence = _above(found[cut:], counts[cut:], found[first:cut], counts[first:cut])
        if evidence is not None:
            cells = int(counts[cut:].sum())
            suspects.append(
                Suspect(tuple(found[cut:].tolist()), evidence, cells, found[first], found[cut - 1])
            )
            break
    return suspects


def _is_scale(rest: np.ndarray) -> bool:
    return bool(rest[-1] <= LONGEST_SCALE and not (rest % 1).any())


def _below(codes: np.ndarray, counts: np.ndarray, rest: np.ndarray, n: int) -> Evidence | None:
    low, high, nearest, repeated = rest[0], rest[-1], codes[-1], counts.sum() >= 3
    if nearest < -9:
        if low >= 0 or nearest < min(3 * low, 2 * low - high):
            return Evidence.CLEAR
        return Evidence.DOUBTFUL if counts.max() >= 3 and nearest < 1.5 * low else None
    # A scale may be symmetric about zero.
    if low < 0 or n < ENOUGH or -codes[0] == high:
        return None
    scattered = -codes[0] - len(codes) >= 3
    if _is_scale(rest):
        if scattered or (low >= 1 and repeated):
            return Evidence.CLEAR
        return Evidence.WEAK if repeated and len(codes) < 3 and high > 2 else None
    apart = low > (high - low) / 4 and (repeated or nearest == -9 or low >= 10)
    if apart or (repeated and ((rest % 1).any() or (scattered and nearest <= -7))):
        return Evidence.CLEAR
    return Evidence.DOUBTFUL if repeated and low >= 1 else None


def _above(
    codes: np.ndarray, counts: np.ndarray, rest: np.ndarray, rest_counts: np.ndarray
) -> Evidence | None:
    low, high, nearest, cells = rest[0], rest[-1], codes[0], counts.sum()
    # So many could be a second group of patients.
    clear = Evidence.CLEAR if nearest > 99 or 2 * cells < rest_counts.sum() else Evidence.DOUBTFUL
    if nearest <= 9:
        gap = nearest - high - 1
        if gap < 1 or low not in (0, 1) or not _is_scale(rest) or len(rest) < max(2, high - low):
            return None
        if rest_counts.sum() < ENOUGH:
            return Evidence.WEAK
        if gap >= 3 and (cells >= 3 or rest_counts[-1] >= 8):
            return clear
        return Evidence.DOUBTFUL if cells >= 5 and (gap >= 2 or nearest == 9) else Evidence.WEAK
    if nearest > max(2 * high, 2 * high - low):
        # One large value is common in the tail of a laboratory test.
        middle = rest[np.searchsorted(rest_counts.cumsum(), rest_counts.sum() / 2)]
        far = nearest in NINES and nearest > (5 if high < 3 * middle else 20) * high
        return clear if far or counts.max() > 1 or _is_scale(rest) else Evidence.WEAK
    heaped = nearest in NINES and counts[0] >= max(3, 2 * rest_counts[-1]) and len(rest) > 15
    return Evidence.DOUBTFUL if heaped and nearest - high > (high - low) / 5 else None
