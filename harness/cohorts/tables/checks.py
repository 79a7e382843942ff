"""Warnings about values that were read but may not mean what they say."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa

from harness.cohorts.tables.infer import are_distinct
from harness.cohorts.tables.parsed import Parsed
from harness.core.flag import Flag
from harness.core.text import counted

SENTINELS = (-99999, -9999, -999, -888, -99, -9, 99, 888, 999, 9999, 99999)
WILD_SPREADS = 5
SHOWN = 10


def listed(noun: str, items: Sequence[object] | np.ndarray) -> str:
    """Such as ``rows 4, 12`` or ``column 'ALT'``; a long list is cut short."""
    shown = ", ".join(f"'{item}'" if isinstance(item, str) else str(item) for item in items[:SHOWN])
    more = f" and {len(items) - SHOWN:,} more" if len(items) > SHOWN else ""
    return f"{noun}{'' if len(items) == 1 else 's'} {shown}{more}"


def cells_flag(
    code: str, what: str, rows: Mapping[str, np.ndarray], advice: str = ""
) -> list[Flag]:
    """One flag for all columns with such cells: counts to share, row numbers to keep."""
    found = [(name, at) for name, at in rows.items() if len(at)]
    if not found:
        return []
    counts = ", ".join(f"{len(at):,} in '{name}'" for name, at in found[:SHOWN])
    if len(found) > SHOWN:
        counts += f" and others in {counted(len(found) - SHOWN, 'more column')}"
    places = "; ".join(f"'{name}' {listed('row', at + 1)}" for name, at in found[:SHOWN])
    return [Flag(code, f"{what}: {counts}.", f"See {places}. {advice}".strip())]


def check_values(features: Mapping[str, Parsed], declared: Collection[str]) -> list[Flag]:
    """Point out wild values, and possible codes outside the ``declared`` columns."""
    coded, wild, codes = {}, {}, set()
    for name, parsed in features.items():
        values, extremes = np.asarray(parsed.values), parsed.range
        if name not in declared and (found := _sentinels(values, extremes)):
            codes.update(found)
            coded[name] = np.flatnonzero(np.isin(values, found))
            values = np.where(np.isin(values, found), np.nan, values)
        wild[name] = _wild_rows(values, extremes)
    marks = ",".join(map(str, sorted(codes)))
    return [
        *cells_flag(
            "undeclared_missing",
            "Values that look like a code for missing were read as measurements",
            coded,
            f"If they mean missing, set dataset.missing=[{marks}].",
        ),
        *cells_flag(
            "wild_values",
            "Wild values, far from the rest of their column, were kept",
            wild,
            "Check them for entry errors.",
        ),
    ]


def _sentinels(values: np.ndarray, extremes: tuple[float, float]) -> list[int]:
    """Customary codes that stand well outside the other values."""
    if extremes[0] not in SENTINELS and extremes[1] not in SENTINELS:
        return []
    rest = values[~np.isin(values, SENTINELS) & ~np.isnan(values)]
    if not len(rest):
        return []
    low, high = rest.min(), rest.max()
    floor = 0 if low >= 0 else low - (high - low) / 2
    # 99 is also an age, a pulse and a saturation.
    return [
        code
        for code in SENTINELS
        if (code < floor or code > 2 * max(high, 0)) and (values == code).any()
    ]


def _wild_rows(values: np.ndarray, extremes: tuple[float, float]) -> np.ndarray:
    """Rows beyond the 10th or 90th percentile by WILD_SPREADS times the distance between them."""
    sample = np.sort(values[:: len(values) // 5000 | 1])
    sample = sample[: sample.searchsorted(np.nan)]
    if tenth := len(sample) // 10:
        low, high = float(sample[tenth]), float(sample[-1 - tenth])
        reach = WILD_SPREADS * (high - low)
        if reach and (extremes[0] < low - reach or extremes[1] > high + reach):
            return np.flatnonzero((values < low - reach) | (values > high + reach))
    return np.empty(0, int)


def check_ids(name: str, ids: pd.Series) -> list[Flag]:
    """Repeated ids usually mean several visits of one patient, which are not independent."""
    # Sorting numbers is far quicker than hashing text, and most ids are numbers.
    with suppress(pa.ArrowInvalid):
        if ids.iloc[0].isdecimal() and are_distinct(pa.array(ids).cast(pa.int64()).to_numpy()):
            return []
    rows = np.flatnonzero(ids.duplicated() & (ids != ""))
    if not len(rows):
        return []
    message = (
        f"Column '{name}' repeats an earlier id in {counted(len(rows), 'row')}. "
        "Each row is clustered as a separate patient."
    )
    detail = f"See {listed('row', rows + 1)} ({listed('id', ids.iloc[rows].unique().tolist())})."
    return [Flag("repeated_ids", message, detail)]
