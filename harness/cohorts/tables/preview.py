"""How each column will be read, without fitting anything."""

from pathlib import Path
from typing import Any

import pandas as pd

from harness.cohorts.tables.load import cohort_from_frame, load_table
from harness.core.cohort import Cohort

LEVELS_SHOWN = 8


def columns(data: pd.DataFrame | str | Path, **settings: Any) -> pd.DataFrame:
    """Show how each column of a table will be read, as ``harness columns`` does.

    Parameters
    ----------
    data : DataFrame, str or Path
        The table, or its file.
    **settings
        What follows ``dataset.`` in a command, such as ``id``, ``missing`` or ``ordinal``.

    Returns
    -------
    DataFrame
        A row for each column: its ``role``, its count of ``missing`` cells, the range or levels of
        its ``values``, its ``unit`` and ``label``, and a ``note`` on why. ``attrs["warnings"]``
        lists what a run would warn of.
    """
    if isinstance(data, pd.DataFrame):
        return columns_of(cohort_from_frame(data, **settings))
    return columns_of(load_table(data, **settings))


def columns_of(cohort: Cohort) -> pd.DataFrame:
    survival = (cohort.survival.time, cohort.survival.event) if cohort.survival else ()
    parts = (cohort.features, cohort.truth, cohort.outcomes, cohort.covariates, cohort.treatment)
    read = dict(pd.concat([*parts, *survival], axis=1).items())
    table = pd.DataFrame(
        {
            "column": column.name,
            "role": column.role,
            "missing": read[column.name].isna().sum() if column.name in read else None,
            "values": _values(read[column.name]) if column.name in read else "",
            "unit": cohort.units.get(column.name, ""),
            "label": cohort.labels.get(column.name, ""),
            "note": column.note,
        }
        for column in cohort.columns
    )
    table = table.astype({"missing": "Int64"}).set_index("column")
    table.attrs["warnings"] = list(map(str, cohort.flags))
    return table


def _values(column: pd.Series) -> str:
    if not isinstance(column.dtype, pd.CategoricalDtype):
        return f"{column.min():g} to {column.max():g}"
    levels = list(column.cat.categories)
    shown = (
        levels if len(levels) <= LEVELS_SHOWN else [*levels[: LEVELS_SHOWN - 1], "...", levels[-1]]
    )
    return (" < " if column.cat.ordered else ", ").join(shown)
