"""Share a table's columns out among features, ids, truth and outcomes, and say why."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from harness.cohorts.tables import infer
from harness.cohorts.tables.cells import sample_of, text_of
from harness.cohorts.tables.checks import cells_flag, check_ids, check_values, listed
from harness.cohorts.tables.parse import Parsed, Source
from harness.cohorts.tables.roles import Declared
from harness.core.cohort import Cohort, Column, Survival
from harness.core.errors import HarnessError
from harness.core.flag import Flag

CELL_FLAGS = {
    "detection_limits": "Cells beyond a detection limit (< or >) were set to the limit itself",
    "infinite_values": "Infinite cells were counted as missing",
}
COLUMN_FLAGS = {
    "spellings_merged": "Categories that differ only in case or a full stop were merged in {}.",
    "mixed_decimals": "The decimal mark in {} is not the file's; the cells were read as decimals.",
    "possible_id": "Kept {} as a measurement; if it holds ids or dates, set dataset.id or "
    "dataset.exclude.",
    "possible_outcome": "Clustering on {}, named like an outcome or a known group. If it is one, "
    "set dataset.truth, dataset.outcomes or dataset.survival.",
    "uninformative_columns": "Left out as constant or empty: {}.",
    "columns_left_out": "Left out as text or a repeated code: {}. To use one, list it under "
    "dataset.categorical, or reduce its cells to bare numbers.",
}
EVENT_WORDS = {
    **dict.fromkeys(["1", "true", "yes", "y", "dead", "died", "deceased", "death", "event"], 1.0),
    **dict.fromkeys(["0", "false", "no", "n", "alive", "living", "censored"], 0.0),
}


def split_columns(name: str, sources: Mapping[str, Source], declared: Declared) -> Cohort:
    """Apply the declared roles, and infer the others."""
    columns = _declared_columns(sources, declared)
    parsed = {
        key: _parse(source, declared) for key, source in sources.items() if key not in columns
    }
    id_name = declared.id or _best_id([sources[k] for k, p in parsed.items() if p.kind == "id"])
    usable = {key: found for key, found in parsed.items() if found.values is not None}
    flaws = {key: _flaw(found) for key, found in usable.items()}
    # With nothing that varies, the constants stay, so the caller can see that the rows are equal.
    allowed = ("",) if "" in flaws.values() else ("constant",)
    features = {key: found for key, found in usable.items() if flaws[key] in allowed}

    doubts: dict[str, list[str]] = {code: [] for code in COLUMN_FLAGS}
    for key, found in parsed.items():
        if key in features:
            columns[key] = feature_column(key, found)
            if not declared.features and infer.OUTCOME_NAME.fullmatch(infer.words_of(key)):
                doubts["possible_outcome"].append(key)
        elif key == id_name:
            columns[key] = Column(key, "id", found.note)
        else:
            columns[key] = Column(key, "left out", flaws.get(key) or found.note)
            if key in flaws:
                doubts["uninformative_columns"].append(key)
            elif found.kind == "text" or (found.kind == "id" and _variety(sources[key]) < 0.5):
                doubts["columns_left_out"].append(key)
    if not features:
        reasons = "; ".join(f"'{c.name}': {c.note or c.role}" for c in list(columns.values())[:10])
        raise HarnessError(
            f"No column is left to cluster on ({reasons}). Name the measurements with "
            "dataset.features=[...], or check dataset.separator and dataset.header."
        )

    outcomes = {key: _parse(sources[key], declared) for key in declared.outcomes}
    ids = text_of(sources[id_name].column) if id_name else None
    flags = describe(features, outcomes, doubts)
    if id_name and ids is not None:
        flags += check_ids(id_name, ids)
    return Cohort(
        name=name,
        features=frame_of(features),
        truth=_truth(sources[declared.truth]) if declared.truth else None,
        ids=ids,
        outcomes=frame_of(outcomes) if outcomes else None,
        survival=_survival(sources, declared),
        columns=tuple(columns[key] for key in sources),
        flags=tuple(flags),
    )


def feature_column(name: str, parsed: Parsed) -> Column:
    return Column(name, "numeric" if parsed.kind == "numeric" else "categorical", parsed.note)


def frame_of(parsed: Mapping[str, Parsed]) -> pd.DataFrame:
    # Copying joins the columns in one block: worth it for a wide table, slow for a long one.
    values = {name: found.values for name, found in parsed.items()}
    return pd.DataFrame(values, copy=len(values) > 100)


def describe(
    features: Mapping[str, Parsed], outcomes: Mapping[str, Parsed], doubts: Mapping[str, list[str]]
) -> list[Flag]:
    """The flags for what parsing found, each naming all the columns it concerns."""
    parsed = {**features, **outcomes}
    flags = []
    for code, what in CELL_FLAGS.items():
        rows = {name: found.rows[code] for name, found in parsed.items() if code in found.rows}
        flags += cells_flag(code, what, rows)
    for code, message in COLUMN_FLAGS.items():
        names = doubts.get(code, []) + [n for n, found in parsed.items() if code in found.doubts]
        if names:
            flags.append(Flag(code, message.format(listed("column", names))))
    numeric = {
        n: found.values for n, found in parsed.items() if isinstance(found.values, np.ndarray)
    }
    return flags + check_values(numeric)


def _declared_columns(sources: Mapping[str, Source], declared: Declared) -> dict[str, Column]:
    """Columns that a setting keeps out of the features, even if they are also listed as such."""
    columns = {}
    for name in sources:
        if name == declared.id:
            columns[name] = Column(name, "id", "set by dataset.id")
        elif name == declared.truth:
            columns[name] = Column(name, "truth", "never a feature")
        elif name in (declared.time, declared.event):
            part = "follow-up time" if name == declared.time else "event"
            columns[name] = Column(name, "survival", f"{part}; never a feature")
        elif name in declared.outcomes:
            columns[name] = Column(name, "outcome", "never a feature")
        elif name in declared.exclude:
            columns[name] = Column(name, "left out", "listed under dataset.exclude")
        elif declared.features and name not in declared.features:
            columns[name] = Column(name, "left out", "not listed under dataset.features")
    return columns


def _parse(source: Source, declared: Declared) -> Parsed:
    if source.name in declared.categorical:
        return source.categorical()
    wanted = source.name in declared.features or source.name in declared.outcomes
    parsed = source.inferred(wanted=wanted)
    if wanted and parsed.values is None:
        raise HarnessError(
            f"Column '{source.name}' cannot be used as it is: it holds {parsed.note}. Convert it "
            "to numbers, list it under dataset.categorical, or leave it out."
        )
    return parsed


def _flaw(parsed: Parsed) -> str:
    """Why a column tells no rows apart; nothing if it varies."""
    if isinstance(parsed.values, pd.Series):
        return {0: "empty", 1: "constant"}.get(len(parsed.values.cat.categories), "")
    values = np.asarray(parsed.values)
    if abs(values[0] - values[-1]) > 0:
        return ""
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    return "empty" if np.isnan(low) else "constant" if low == high else ""


def _variety(source: Source) -> float:
    """The share of different values in a sample."""
    sample = text_of(sample_of(source.column))
    return sample[sample != ""].nunique() / len(sample)


def _best_id(candidates: list[Source]) -> str | None:
    """The patient's id before a bare row number; a code shared by many rows is not one."""

    def merit(source: Source) -> tuple[bool, float]:
        return infer.ID_NAME.fullmatch(infer.words_of(source.name)) is not None, _variety(source)

    best = max(
        (source for source in candidates if _variety(source) > 0.15), key=merit, default=None
    )
    return best.name if best else None


def _truth(source: Source) -> pd.Series:
    truth = pd.Series(source.categorical().values, name=source.name)
    if truth.isna().all():
        raise HarnessError(f"dataset.truth: column '{source.name}' is empty. Choose another.")
    return truth


def _survival(sources: Mapping[str, Source], declared: Declared) -> Survival | None:
    if declared.time is None or declared.event is None:
        return None
    time = pd.Series(sources[declared.time].numeric().values, name=declared.time)
    if len(rows := np.flatnonzero(time < 0)):
        raise HarnessError(
            f"Follow-up time '{declared.time}' is negative in {listed('row', rows + 1)}. "
            "Correct it, or declare the code with dataset.missing."
        )
    words = pd.Series(sources[declared.event].categorical().values).astype("str").str.lower()
    event = words.map(EVENT_WORDS).astype(float).rename(declared.event)
    if len(rows := np.flatnonzero(words.notna() & event.isna())):
        raise HarnessError(
            f"Event column '{declared.event}', row {rows[0] + 1}, holds '{words.iloc[rows[0]]}'. "
            "Recode it as 1 (event) and 0 (censored), yes and no, or dead and alive."
        )
    return Survival(time, event)
