"""The three ways in: a file, a DataFrame, and new rows for a saved model."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd

from harness.cohorts.tables.cells import columns_of, sample_of, text_of
from harness.cohorts.tables.files import read_file
from harness.cohorts.tables.names import Finder, unique_names
from harness.cohorts.tables.numbers import find_notation
from harness.cohorts.tables.parse import Source
from harness.cohorts.tables.roles import ROLES, Declared, Name, Roles
from harness.cohorts.tables.split import match_columns, split_columns
from harness.cohorts.tables.table import Reading, Table, check_size
from harness.core.cohort import Cohort
from harness.core.errors import HarnessError
from harness.core.flag import Flag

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
    cohort = _cohort(name, _frame_table(frame, wanted.id), wanted, None)
    if cohort.ids is None and not frame.index.equals(pd.RangeIndex(len(frame))):
        return replace(cohort, ids=text_of(pd.Series(frame.index.to_flat_index())))
    return cohort


def features_like(
    source: str | Path | pd.DataFrame,
    kinds: Mapping[str, str],
    *,
    usual_id: str | None = None,
    **settings: Any,
) -> Cohort:
    """New rows with exactly the features in ``kinds``, each "numeric" or "categorical".

    ``settings`` are a cohort's ``reading``, and any of ``NEW_ROW_SETTINGS``. No feature is
    inferred or dropped. Without ``id``, the column ``usual_id`` holds the ids if it is there.
    """
    layout = {key: settings.pop(key) for key in FILE_SETTINGS if key in settings}
    roles = Roles.of(settings)
    reading = Reading(**layout, id=usual_id if roles.id is None else roles.id)
    if isinstance(source, pd.DataFrame):
        name, table = "table", _frame_table(source, roles.id)
    else:
        name, table = Path(str(source)).stem, read_file(source, reading)
    names, flags = _names(table)
    finder = Finder(names)
    if roles.id is None and usual_id is not None:
        roles = replace(roles, id=finder.by_name(usual_id))
    for key in ("missing", "labels", "units"):
        # What was saved with a model may concern outcomes, which new rows lack.
        if isinstance(saved := getattr(roles, key), Mapping):
            kept: Any = {k: v for k, v in saved.items() if finder.by_name(k) or str(k).isdecimal()}
            roles = replace(roles, **{key: kept})
    declared = Declared(roles, names)
    cohort = match_columns(name, _sources(table, names, declared, reading.decimal), declared, kinds)
    return replace(cohort, flags=(*flags, *cohort.flags))


def _frame_table(frame: pd.DataFrame, id: Name | None) -> Table:
    if id is not None and id in frame.index.names and id not in frame.columns:
        frame = frame.assign(**{str(id): frame.index.get_level_values(id)})
    return Table(frame)


def _cohort(name: str, table: Table, roles: Roles, decimal: str | None) -> Cohort:
    names, flags = _names(table)
    declared = Declared(roles, names)
    cohort = split_columns(name, _sources(table, names, declared, decimal), declared)
    marks = {key: sorted(marks.words) for key, marks in declared.marks.items() if marks.words}
    reading = {"missing": marks, "labels": cohort.labels, "units": cohort.units}
    kept = {key: value for key, value in reading.items() if value}
    return replace(cohort, flags=(*flags, *cohort.flags), reading=kept)


def _given(settings: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in settings.items() if value is not None}


def _names(table: Table) -> tuple[list[str], list[Flag]]:
    """The column names, and all flags raised so far."""
    check_size(*table.frame.shape)
    if table.frame.empty:
        raise HarnessError("The table has no rows or no columns. Give one row for each patient.")
    names, flags = unique_names(table.frame.columns)
    return names, [*table.flags, *flags]


def _sources(
    table: Table, names: list[str], declared: Declared, decimal: str | None
) -> dict[str, Source]:
    columns = dict(zip(names, columns_of(table.frame), strict=True))
    written = (cells for cells in columns.values() if isinstance(cells, pd.Series))
    samples = (sample_of(cells, 300).tolist() for cells in islice(written, 200))
    notation = find_notation(samples, decimal or table.decimal, table.separator)
    return {
        name: Source(name, column, declared.marks[name], notation)
        for name, column in columns.items()
    }
