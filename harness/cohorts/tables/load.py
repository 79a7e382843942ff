"""The three ways in: a file, a DataFrame, and new rows for a saved model."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from harness.cohorts.tables.cells import text_of
from harness.cohorts.tables.checks import check_ids
from harness.cohorts.tables.files import read_file
from harness.cohorts.tables.names import Finder, unique_names
from harness.cohorts.tables.numbers import find_notation
from harness.cohorts.tables.parse import Source
from harness.cohorts.tables.roles import Declared, Name, Roles
from harness.cohorts.tables.split import describe, feature_column, frame_of, split_columns
from harness.cohorts.tables.table import Reading, Table, check_size
from harness.core.cohort import Cohort, Column
from harness.core.errors import HarnessError, nearest_name
from harness.core.flag import Flag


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
    return _cohort(Path(str(path)).stem if name is None else str(name), table, wanted, decimal)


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
    id: Name | None = None,
    usual_id: str | None = None,
    missing: Any = None,
    **reading: Any,
) -> Cohort:
    """New rows with exactly the features in ``kinds``, each "numeric" or "categorical".

    ``reading`` takes the file settings of :func:`load_table`. Nothing is inferred or dropped.
    Without ``id``, the column ``usual_id`` holds the ids if it is there.
    """
    settings = Reading(**reading, id=usual_id if id is None else id)
    if isinstance(source, pd.DataFrame):
        name, table = "table", _frame_table(source, id)
    else:
        name, table = Path(str(source)).stem, read_file(source, settings)
    names, flags = _names(table)
    finder = Finder(names)
    if id is None and usual_id is not None:
        id = finder.by_name(usual_id)
    if isinstance(missing, Mapping):
        # Marks saved with a model may concern outcomes, which new rows lack.
        missing = {k: v for k, v in missing.items() if finder.by_name(k) or str(k).isdecimal()}
    declared = Declared(Roles(id=id, missing=missing), names)
    sources = _sources(table, names, declared, settings.decimal)

    columns = {key: Column(key, "left out", "not a feature of the model") for key in names}
    features = {}
    for feature, kind in kinds.items():
        if (key := finder.by_name(feature)) is None:
            spare = [other for other in names if other not in kinds]
            raise HarnessError(
                f"The new rows lack column '{feature}', which the model needs. Add it or rename "
                f"another. {nearest_name(feature, spare) if spare else ''}".strip()
            )
        found = sources[key].numeric() if kind == "numeric" else sources[key].categorical()
        features[feature], columns[key] = found, feature_column(key, found)
    flags += describe(features, {}, {})
    ids = None
    if declared.id:
        ids = text_of(sources[declared.id].column)
        columns[declared.id] = Column(declared.id, "id")
        flags += check_ids(declared.id, ids)
    return Cohort(
        name, frame_of(features), ids=ids, columns=tuple(columns.values()), flags=tuple(flags)
    )


def _frame_table(frame: pd.DataFrame, id: Name | None) -> Table:
    if id is not None and id in frame.index.names and id not in frame.columns:
        frame = frame.assign(**{str(id): frame.index.get_level_values(id)})
    return Table(frame)


def _cohort(name: str, table: Table, roles: Roles, decimal: str | None) -> Cohort:
    names, flags = _names(table)
    declared = Declared(roles, names)
    cohort = split_columns(name, _sources(table, names, declared, decimal), declared)
    return replace(cohort, flags=(*flags, *cohort.flags))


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
    frame = table.frame.reset_index(drop=True).set_axis(names, axis=1)
    columns = {str(name): column for name, column in frame.items()}
    notation = find_notation(list(columns.values()), decimal or table.decimal, table.separator)
    return {
        name: Source(name, column, declared.marks[name], notation)
        for name, column in columns.items()
    }
