"""Share a table's columns out among features, ids, truth and outcomes, and say why."""

from collections.abc import Mapping

import numpy as np

from harness.cohorts.tables import infer
from harness.cohorts.tables.cells import sample_of, text_of
from harness.cohorts.tables.checks import cells_flag, check_ids, check_values, listed
from harness.cohorts.tables.names import Finder
from harness.cohorts.tables.parse import Parsed, Source, frame_of
from harness.cohorts.tables.roles import Declared
from harness.cohorts.tables.study import study_columns, with_study
from harness.core.cohort import Cohort, Column
from harness.core.errors import HarnessError, nearest_name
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


def split_columns(name: str, sources: Mapping[str, Source], declared: Declared) -> Cohort:
    """Apply the declared roles, and infer the others."""
    columns = _declared_columns(sources, declared)
    study = study_columns(sources, declared)
    parsed = {
        key: _parse(source, declared) for key, source in sources.items() if key not in columns
    }
    id_name = declared.id or _best_id([sources[k] for k, p in parsed.items() if p.kind == "id"])
    usable = {key: found for key, found in parsed.items() if found.values is not None}
    flaws = {key: found.flaw for key, found in usable.items()}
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

    flags = describe(features | study, doubts)
    return assemble(name, sources, declared, features, study, columns, id_name, flags)


def match_columns(
    name: str, sources: Mapping[str, Source], declared: Declared, kinds: Mapping[str, str]
) -> Cohort:
    """Exactly the features in ``kinds``, beside the declared roles. Nothing else is inferred."""
    finder = Finder(list(sources))
    columns = {key: Column(key, "left out", "not a feature of the model") for key in sources}
    columns |= _declared_columns(sources, declared)
    features = {}
    for feature, kind in kinds.items():
        if (key := finder.by_name(feature)) is None:
            spare = [other for other in sources if other not in kinds]
            raise HarnessError(
                f"The new rows lack column '{feature}', which the model needs. Add it or rename "
                f"another. {nearest_name(feature, spare) if spare else ''}".strip()
            )
        found = sources[key].numeric() if kind == "numeric" else sources[key].categorical()
        features[feature], columns[key] = found, feature_column(key, found)
    study = study_columns(sources, declared)
    flags = describe(study | features, {})
    return assemble(name, sources, declared, features, study, columns, declared.id, flags)


def assemble(
    name: str,
    sources: Mapping[str, Source],
    declared: Declared,
    features: Mapping[str, Parsed],
    study: Mapping[str, Parsed],
    columns: Mapping[str, Column],
    id_name: str | None,
    flags: list[Flag],
) -> Cohort:
    ids = text_of(sources[id_name].column) if id_name else None
    if id_name and ids is not None:
        flags += check_ids(id_name, ids)
    cohort = Cohort(
        name=name,
        features=frame_of(features),
        ids=ids,
        columns=tuple(columns[key] for key in sources),
        flags=tuple(flags),
        labels=declared.labels,
        units=declared.units,
    )
    return with_study(cohort, sources, study, declared)


def feature_column(name: str, parsed: Parsed) -> Column:
    return Column(name, "numeric" if parsed.kind == "numeric" else "categorical", parsed.note)


def describe(parsed: Mapping[str, Parsed], doubts: Mapping[str, list[str]]) -> list[Flag]:
    """The flags for what parsing found, each naming all the columns it concerns."""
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
        elif name in declared.covariates:
            columns[name] = Column(name, "covariate", "never a feature")
        elif name == declared.treatment:
            columns[name] = Column(name, "treatment", "never a feature")
        elif name in declared.exclude:
            columns[name] = Column(name, "left out", "listed under dataset.exclude")
        elif declared.features and name not in declared.features:
            columns[name] = Column(name, "left out", "not listed under dataset.features")
    return columns


def _parse(source: Source, declared: Declared) -> Parsed:
    if source.name in declared.categorical or source.name in declared.features:
        return source.required(categorical=source.name in declared.categorical)
    return source.inferred(wanted=False)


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
