"""The flags that tell what reading found, each naming all the columns it concerns."""

from collections.abc import Mapping

from harness.cohorts.tables.cells import spell
from harness.cohorts.tables.checks import cells_flag, check_values, listed
from harness.cohorts.tables.parse import Source
from harness.cohorts.tables.parsed import Parsed
from harness.core.flag import Flag

CELL_FLAGS = {
    "detection_limits": "Cells beyond a detection limit (< or >) were set to the limit itself",
    "no_answer": "Codes or words for no answer were counted as missing",
    "infinite_values": "Infinite cells were counted as missing",
}
COLUMN_FLAGS = {
    "spellings_merged": "Categories that differ only in case or a full stop were merged in {}.",
    "mixed_decimals": "The decimal mark in {} is not the file's; the cells were read as decimals.",
    "possible_id": "Kept {} as a measurement; if it holds ids or dates, set dataset.id or "
    "dataset.exclude.",
    "possible_outcome": "Clustering on {}, named like an outcome or a known group. If it is one, "
    "set dataset.truth, dataset.outcomes or dataset.survival.",
    "design_columns": "Left out as a survey weight, a batch or a counter: {}. To use one, list it "
    "under dataset.features.",
    "uninformative_columns": "Left out as constant or empty: {}.",
    "columns_left_out": "Left out as text or a repeated code: {}. To use one, list it under "
    "dataset.categorical, or reduce its cells to bare numbers.",
}


def describe(
    sources: Mapping[str, Source], parsed: Mapping[str, Parsed], doubts: Mapping[str, list[str]]
) -> list[Flag]:
    """``doubts`` adds columns to those that each of ``COLUMN_FLAGS`` concerns."""
    codes = sorted({code for name in parsed for code in sources[name].marks.codes})
    which = f"The codes are {', '.join(map(spell, codes))}. " if codes else ""
    advice = {"no_answer": f"{which}To keep them as values, set dataset.missing={{COLUMN:[]}}."}
    flags = []
    for code, what in CELL_FLAGS.items():
        rows = {name: found.rows[code] for name, found in parsed.items() if code in found.rows}
        flags += cells_flag(code, what, rows, advice.get(code, ""))
    for code, message in COLUMN_FLAGS.items():
        names = doubts.get(code, []) + [n for n, found in parsed.items() if code in found.doubts]
        if names:
            flags.append(Flag(code, message.format(listed("column", names))))
    numeric = {name: found for name, found in parsed.items() if found.kind == "numeric"}
    return flags + check_values(numeric, {n for n in numeric if not sources[n].marks.guess})
