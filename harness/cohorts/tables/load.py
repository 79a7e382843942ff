"""The three ways in: a file, a DataFrame, and new rows for a saved model."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from harness.cohorts.tables import shapes
from harness.cohorts.tables.cells import text_of
from harness.cohorts.tables.checks import check_ids
from harness.cohorts.tables.files import read_file
from harness.cohorts.tables.infer import PATIENT_NAME, words_of
from harness.cohorts.tables.layout import count_descriptions
from harness.cohorts.tables.names import Finder, as_list, tidy, unique_names
from harness.cohorts.tables.reshape import pivot_columns, pivoted, transposed
from harness.cohorts.tables.roles import ROLES, Roles
from harness.cohorts.tables.sources import Learned, sources_of
from harness.cohorts.tables.split import match_columns, split_columns
from harness.cohorts.tables.table import Reading, Table, check_size
from harness.core.cohort import Cohort
from harness.core.errors import HarnessError
from harness.core.flag import Flag
from harness.core.text import counted

FILE_SETTINGS = ("sheet", "header", "columns", "separator", "decimal", "encoding")
NEW_ROW_SETTINGS = (*FILE_SETTINGS, *(key for key in ROLES if key not in ("features", "exclude")))


def load_table(
    path: str | Path | None,
    *,
    name: str | None = None,
    sheet: str | int | None = None,
    header: bool | int = True,
    columns: list[str] | str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    **roles: Any,
) -> Cohort:
    """Read delimited text, a workbook, Parquet, or an SPSS, Stata or SAS file.

    ``header`` is true (find it), false (there is none) or its line number. ``roles`` are the
    fields of :class:`Roles`. Every data row is kept, in order.
    """
    wanted = Roles.of(roles)
    reading = Reading(sheet, header, columns, separator, decimal, encoding, wanted.id)
    table = read_file(path, reading)
    cohort = _cohort(Path(str(path)).stem if name is None else str(name), table, wanted, decimal)
    # A line number is particular to this file.
    layout = {key: getattr(reading, key) for key in FILE_SETTINGS} | {"header": header and None}
    return replace(cohort, reading=_given(layout) | cohort.reading)


def cohort_from_frame(frame: pd.DataFrame, *, name: str = "table", **roles: Any) -> Cohort:
    """Treat a DataFrame as a file is treated. Its index gives the ids if no column does."""
    wanted = Roles.of(roles)
    table = _frame_table(frame, wanted)
    index = frame.index
    # Frames that were joined repeat their row numbers, which are nobody's id.
    numbered = index.dtype.kind in "iu" and index.name is None
    own = not index.equals(pd.RangeIndex(len(frame))) and (index.is_unique or not numbered)
    if own and not numbered and wanted.transpose is None and wanted.features is None:
        shapes.refuse_matrix(frame)
        labelled = frame.iloc[:, :200].reset_index(allow_duplicates=True)
        shapes.refuse_samples_in_columns(
            labelled.set_axis(unique_names(labelled.columns)[0], axis=1)
        )
    cohort = _cohort(name, table, wanted, None)
    if cohort.ids is not None or not own:
        return cohort
    ids = text_of(pd.Series(index.to_flat_index()))
    return replace(
        cohort, ids=ids, flags=(*cohort.flags, *check_ids(tidy(index.name) or "index", ids))
    )


def features_like(
    source: str | Path | pd.DataFrame,
    kinds: Mapping[str, str],
    *,
    usual_id: str | None = None,
    learned: Learned | None = None,
    **settings: Any,
) -> Cohort:
    """New rows with exactly the features in ``kinds``, each "numeric" or "categorical".

    ``learned`` and ``settings`` are a cohort's ``reading``, and any of ``NEW_ROW_SETTINGS``. No
    feature is inferred or dropped. Without ``id``, the column ``usual_id`` holds the ids if it is
    there.
    """
    layout = {key: settings.pop(key) for key in FILE_SETTINGS if key in settings}
    roles = Roles.of(settings)
    reading = Reading(**layout, id=usual_id if roles.id is None else roles.id)
    if isinstance(source, pd.DataFrame):
        name, table = "table", Table(source)
    else:
        name, table = Path(str(source)).stem, read_file(source, reading)
    finder = Finder(_names(table)[0])
    if any(map(finder.by_name, kinds)):  # These rows need no reshaping, though the model's did.
        roles = replace(roles, transpose=False, pivot=None)
    if isinstance(source, pd.DataFrame):
        table = _frame_table(source, roles)
    if roles.id is None and usual_id is not None:
        headings = ["sample_id"] if roles.transpose else _names(table)[0]
        roles = replace(roles, id=Finder(headings).by_name(usual_id))
    table, roles = _reshaped(table, roles)
    names, flags = _names(table)
    finder = Finder(names)
    parts = (
        facts.get("parts", ()) for key, facts in (learned or {}).items() if finder.by_name(key)
    )
    finder = Finder([*names, *(part for split in parts for part in split)])
    for key in ("missing", "labels", "units"):
        # What was saved with a model may concern outcomes, which new rows lack.
        if isinstance(saved := getattr(roles, key), Mapping):
            kept: Any = {k: v for k, v in saved.items() if finder.by_name(k) or str(k).isdecimal()}
            roles = replace(roles, **{key: kept})
    sources, declared = sources_of(table, names, roles, reading.decimal, kinds, learned)
    cohort = match_columns(name, sources, declared, kinds)
    return replace(cohort, flags=(*flags, *cohort.flags))


def _frame_table(frame: pd.DataFrame, roles: Roles) -> Table:
    """Levels of the index become columns where they name the patients or the variables."""
    flags = []
    if count := count_descriptions(frame):
        # Emptied and not dropped, so that results still match the frame row for row.
        frame = frame.copy()
        frame.iloc[:count] = None
        message = f"Read {counted(count, 'row')} of units, types or descriptions as missing."
        flags.append(Flag("units_row", message))
    if roles.transpose and not isinstance(frame.index, pd.RangeIndex):
        return Table(frame.reset_index(allow_duplicates=True))
    for level in frame.index.names:
        named = level is not None and (
            level == roles.id or PATIENT_NAME.fullmatch(words_of(str(level)))
        )
        if named and level not in frame.columns:
            frame = frame.assign(**{str(level): frame.index.get_level_values(level)})
    return Table(frame, flags)


def _reshaped(table: Table, roles: Roles) -> tuple[Table, Roles]:
    """One row for each patient, and the roles with the ids' new column."""
    if roles.transpose not in (None, True, False):
        raise HarnessError("dataset.transpose takes true or false.")
    pivot = pivot_columns(roles.pivot)
    if roles.transpose:
        corner = Finder(_names(table)[0][:1]).get(roles.id)
        table = transposed(table)
        if corner or roles.id is None:
            roles = replace(roles, id=table.frame.columns[0])
    if pivot:
        table, id_name = pivoted(table, roles.id, pivot)
        roles = replace(roles, id=id_name)
    return table, roles


def _cohort(name: str, table: Table, roles: Roles, decimal: str | None) -> Cohort:
    names, flags = _names(table)
    finder, frame = Finder(names), table.frame.set_axis(names, axis=1)
    pivot = pivot_columns(roles.pivot)
    shapes.refuse_matrix(frame)
    if roles.transpose is None and not pivot and roles.features is None:
        shapes.refuse_samples_in_columns(frame)
    if roles.transpose or pivot:
        table, roles = _reshaped(table, roles)
        names, flags = _names(table)
    elif roles.features is None:
        others = roles.exclude, roles.truth, roles.outcomes, roles.covariates, roles.treatment
        unused = {finder.get(column) for role in others for column in as_list(role)}
        shapes.refuse_repeating_rows(frame, finder.get(roles.id), unused)
    sources, declared = sources_of(table, names, roles, decimal)
    cohort = split_columns(name, sources, declared)

    missing = roles.missing
    if isinstance(missing, Mapping):
        missing = {
            key: sorted(marks.words) for key, marks in declared.marks.items() if not marks.guess
        }
    elif missing is not None:
        missing = sorted(declared.marks[names[0]].words)
    reading = {
        "missing": missing,
        "labels": cohort.labels or None,
        "units": cohort.units or None,
        "transpose": roles.transpose or None,
        "pivot": pivot and {"names": finder.get(pivot[0]), "values": finder.get(pivot[1])},
    }
    return replace(cohort, flags=(*flags, *cohort.flags), reading=_given(reading) | cohort.reading)


def _given(settings: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in settings.items() if value is not None}


def _names(table: Table) -> tuple[list[str], list[Flag]]:
    """The column names, and all flags raised so far."""
    check_size(*table.frame.shape)
    if table.frame.empty:
        raise HarnessError("The table has no rows or no columns. Give one row for each patient.")
    names, flags = unique_names(table.frame.columns.tolist())
    return names, [*table.flags, *flags]
