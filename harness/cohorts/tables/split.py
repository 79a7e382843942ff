"""Share a table's columns out among features, ids, truth and outcomes, and say why."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

import pandas as pd

from harness.cohorts.tables import infer
from harness.cohorts.tables.cells import sample_of, text_of
from harness.cohorts.tables.checks import check_ids
from harness.cohorts.tables.names import Finder
from harness.cohorts.tables.notes import describe
from harness.cohorts.tables.parse import Source
from harness.cohorts.tables.parsed import Parsed, frame_of
from harness.cohorts.tables.roles import Declared
from harness.cohorts.tables.sources import learned_from
from harness.cohorts.tables.study import with_study
from harness.cohorts.tables.together import settle_boxes, settle_codes, settle_scales
from harness.core.cohort import Cohort, Column, Role
from harness.core.errors import HarnessError, nearest_name

# Each level becomes a column of numbers.
MAX_DECLARED_LEVELS = 1000
MAX_LEVEL_CELLS = 20_000_000
UNLISTED = "not listed under dataset.features"


def split_columns(name: str, sources: dict[str, Source], declared: Declared) -> Cohort:
    """Apply the declared roles, and infer the others."""
    columns = _declared_columns(sources, declared)
    compared = [*declared.outcomes, *declared.covariates]
    free = [key for key in sources if key not in columns]
    parsed = {key: _parse(sources[key], declared) for key in (*free, *compared)}
    settle_codes(sources, parsed, lambda source: _parse(source, declared))
    settle_boxes(sources, parsed)
    given = {key for key in parsed if sources[key].about.ordered or key in declared.categorical}
    settle_scales(parsed, given)
    # A patient's id matters even if only other columns were listed.
    unlisted = [
        key
        for key, column in columns.items()
        if column.note == UNLISTED and infer.names_a_patient(key)
    ]
    candidates = [
        key for key in sources if key in unlisted or (key in parsed and parsed[key].kind == "id")
    ]
    id_name = declared.id or _best_id([sources[key] for key in candidates])
    if id_name in unlisted:
        columns[id_name] = Column(id_name, "id", "identifier, by its name")
    flaws = {key: parsed[key].flaw for key in free if parsed[key].values is not None}
    # With nothing that varies, the constants stay, so the caller can see that the rows are equal.
    allowed = "" if "" in flaws.values() else "constant"
    features = {key: parsed[key] for key, flaw in flaws.items() if flaw == allowed}

    doubts = defaultdict(list)
    for key in free:
        found = parsed[key]
        if key in features:
            columns[key] = _feature_column(key, found)
            if not declared.features and infer.OUTCOME_NAME.fullmatch(infer.words_of(key)):
                doubts["possible_outcome"].append(key)
        elif key == id_name:
            columns[key] = Column(key, "id", found.note)
        else:
            columns[key] = Column(key, "left out", flaws.get(key) or found.note)
            if key in flaws:
                doubts["uninformative_columns"].append(key)
            elif found.kind == "design":
                doubts["design_columns"].append(key)
            elif found.kind == "text" or (found.kind == "id" and _variety(sources[key]) < 0.5):
                doubts["columns_left_out"].append(key)
    if not features:
        reasons = "; ".join(f"'{c.name}': {c.note or c.role}" for c in list(columns.values())[:10])
        raise HarnessError(
            f"No column is left to cluster on ({reasons}). Name the measurements with "
            "dataset.features=[...], or check dataset.separator and dataset.header."
        )
    used = features | {key: parsed[key] for key in compared}
    for key in (*features, *declared.covariates):
        _check_levels(key, used[key])
    cohort = _assemble(
        name, sources, declared, used, {key: key for key in features}, columns, id_name, doubts
    )
    learned = {key: learned_from(sources[key], found) for key, found in features.items()}
    for key, split in declared.splits.items():
        learned[key] = {"parts": list(split.parts), "options": list(split.options)}
    return replace(cohort, reading={"learned": learned})


def match_columns(
    name: str, sources: dict[str, Source], declared: Declared, kinds: Mapping[str, str]
) -> Cohort:
    """Exactly the features in ``kinds``, beside the declared roles. Nothing else is inferred."""
    finder = Finder(list(sources))
    features = {}
    for feature in kinds:
        if (key := finder.by_name(feature)) is None:
            spare = [other for other in sources if other not in kinds]
            raise HarnessError(
                f"The new rows lack column '{feature}', which the model needs. Add it or rename "
                f"another. {nearest_name(feature, spare) if spare else ''}".strip()
            )
        features[feature] = key
    wanted = {key: kinds[feature] for feature, key in features.items()}

    def parse(source: Source) -> Parsed:
        if source.name not in wanted:
            return _parse(source, declared)
        numeric = wanted[source.name] == "numeric" and not source.about.ordered
        return source.numeric() if numeric else source.categorical()

    parsed = {
        key: parse(sources[key]) for key in (*wanted, *declared.outcomes, *declared.covariates)
    }
    settle_codes(sources, parsed, parse)
    compared = {key: found for key, found in parsed.items() if key not in wanted}
    settle_boxes(sources, compared)
    columns = {key: Column(key, "left out", "not a feature of the model") for key in sources}
    columns |= _declared_columns(sources, declared)
    columns |= {key: _feature_column(key, parsed[key]) for key in wanted}
    return _assemble(name, sources, declared, parsed | compared, features, columns, declared.id, {})


def _assemble(
    name: str,
    sources: Mapping[str, Source],
    declared: Declared,
    parsed: dict[str, Parsed],
    features: Mapping[str, str],
    columns: Mapping[str, Column],
    id_name: str | None,
    doubts: Mapping[str, list[str]],
) -> Cohort:
    """``features`` gives the column in which each feature stands."""
    if declared.time:
        parsed[declared.time] = sources[declared.time].numeric()
    flags = describe(sources, parsed, doubts)
    ids = text_of(sources[id_name].column).rename(id_name) if id_name else None
    if id_name and ids is not None:
        flags += check_ids(id_name, ids)
    labels = {key: source.about.label for key, source in sources.items() if source.about.label}
    units = {key: source.about.unit for key, source in sources.items() if source.about.unit}
    units |= {key: found.unit for key, found in parsed.items() if found.unit}
    spelled = {key: feature for feature, key in features.items()}
    cohort = Cohort(
        name=name,
        features=frame_of({feature: parsed[key] for feature, key in features.items()}),
        ids=ids,
        columns=tuple(columns[key] for key in sources),
        flags=tuple(flags),
        labels={spelled.get(k, k): v for k, v in (labels | declared.labels).items() if v},
        units={spelled.get(k, k): v for k, v in (units | declared.units).items() if v},
    )
    return with_study(cohort, sources, parsed, declared)


def _feature_column(name: str, parsed: Parsed) -> Column:
    role: Role = "numeric" if parsed.kind == "numeric" else "categorical"
    return Column(name, "ordinal" if parsed.is_ordinal else role, parsed.note)


def _check_levels(name: str, parsed: Parsed) -> None:
    if isinstance(parsed.values, pd.Series) and not parsed.is_ordinal:
        rows, count = len(parsed.values), len(parsed.levels)
        limit = max(infer.MAX_LEVELS, min(MAX_DECLARED_LEVELS, MAX_LEVEL_CELLS // rows))
        if count > limit:
            raise HarnessError(
                f"Column '{name}' has {count:,} categories; with {rows:,} rows the limit is "
                f"{limit:,}. Merge the rare ones, or list the column under dataset.exclude."
            )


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
            columns[name] = Column(name, "left out", UNLISTED)
    return columns


def _parse(source: Source, declared: Declared) -> Parsed:
    if source.name in declared.wanted:
        return source.required(categorical=source.name in declared.categorical)
    return source.inferred(wanted=False)


def _variety(source: Source) -> float:
    """The share of different values in a sample."""
    sample = text_of(sample_of(source.column))
    return sample[sample != ""].nunique() / len(sample)


def _best_id(candidates: list[Source]) -> str | None:
    """The patient's id, however often it repeats, before a visit's or a bare row number."""
    merits = {}
    for source in candidates:
        words, variety = infer.words_of(source.name), _variety(source)
        patterns = infer.PATIENT_NAME, infer.RECORD_NAME, infer.ID_NAME
        patient, record, named = (pattern.fullmatch(words) is not None for pattern in patterns)
        # Any other code that many rows share is a site's or a doctor's.
        personal = patient or record or not named
        if variety > 0.15 or (personal and source.column.nunique() > 2):
            merits[source.name] = patient, record, named, variety
    return max(merits, key=merits.__getitem__, default=None)
