"""Make one row for each patient out of samples in columns, or of one row a measurement."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from harness.cohorts.tables.cells import NUMBER_LIKE, sample_of, text_of
from harness.cohorts.tables.checks import listed
from harness.cohorts.tables.infer import PATIENT_NAME, has_id_name, words_of
from harness.cohorts.tables.names import Finder, tidy, unique_names
from harness.cohorts.tables.roles import Name
from harness.cohorts.tables.table import Table, Variable, check_size
from harness.cohorts.tables.units import is_unit, unit_key
from harness.core.errors import HarnessError
from harness.core.flag import Flag
from harness.core.text import counted


def holds_numbers(column: pd.Series) -> bool:
    """Whether it has any, judging by a sample."""
    return column.dtype.kind in "iuf" or any(
        map(NUMBER_LIKE.fullmatch, text_of(sample_of(column, 200)))
    )


def transposed(table: Table) -> Table:
    """The first column names the variables, and the headings become the ids."""
    frame, flags = table.frame, list(table.flags)
    check_size(frame.shape[1], frame.shape[0])
    first = frame.iloc[:, 0]
    unnamed = first.dtype.kind == "f" and (first % 1 > 0).any()
    headings = [""] * len(frame) if unnamed else text_of(first).tolist()
    body = frame if unnamed else frame.iloc[:, 1:]
    samples = np.array([holds_numbers(column) for _, column in body.items()])
    if 0.5 < samples.mean() < 1:
        message = (
            f"Left out {counted(int((~samples).sum()), 'column')} of text about the variables."
        )
        detail = f"See {listed('column', body.columns[~samples].tolist())}."
        flags.append(Flag("columns_left_out", message, detail))
        body = body.loc[:, samples]
    turned = body.T.set_axis(headings, axis=1).reset_index(drop=True)
    ids = pd.DataFrame({"sample_id": [tidy(name) for name in body.columns]})
    return replace(table, frame=pd.concat([ids, turned], axis=1), flags=flags, variables={})


def pivot_columns(pivot: object) -> tuple[Name, Name] | None:
    """The setting's two columns, or None if it is not set."""
    if not pivot or (isinstance(pivot, Mapping) and all(v is None for v in pivot.values())):
        return None
    if (
        not isinstance(pivot, Mapping)
        or set(pivot) != {"names", "values"}
        or None in pivot.values()
    ):
        raise HarnessError("Set both dataset.pivot.names=COLUMN and dataset.pivot.values=COLUMN.")
    return pivot["names"], pivot["values"]


def pivoted(table: Table, id: Name | None, columns: tuple[Name, Name]) -> tuple[Table, str]:
    """One row for each id, in the order of their first rows; and the id column's name.

    Other columns are kept if each patient has one value in them.
    """
    headings, _ = unique_names(table.frame.columns)
    frame, finder = table.frame.set_axis(headings, axis=1).reset_index(drop=True), Finder(headings)
    names, values = finder.find(columns[0], "pivot.names"), finder.find(columns[1], "pivot.values")
    others = [name for name in headings if name not in (names, values)]
    key = _patient_column(others) if id is None else finder.find(id, "id")
    if len({key, names, values}) < 3:
        raise HarnessError("dataset.id, dataset.pivot.names and dataset.pivot.values must differ.")
    ids, tests = text_of(frame[key]), text_of(frame[names])
    for name, text in (key, ids), (names, tests):
        if (text == "").any():
            raise HarnessError(
                f"dataset.pivot: column '{name}' is blank in row {(text == '').argmax() + 1}. "
                "Fill it in, or delete the row."
            )
    check_size(ids.nunique(), tests.nunique())
    long = pd.DataFrame({"id": ids, "name": tests, "value": frame[values]})
    filled = long[long["value"].notna() & (long["value"] != "")].drop_duplicates()
    if (again := filled.duplicated(["id", "name"])).any():
        row = again.idxmax()
        raise HarnessError(
            f"Row {row + 1} gives '{ids[row]}' a second value of '{tests[row]}'. Keep one for each "
            "patient, such as the first visit's."
        )
    wide = filled.pivot(index="id", columns="name", values="value")
    wide = wide.reindex(index=ids.unique(), columns=tests.unique())

    kept, dropped, variables = {}, [], dict(table.variables)
    for name in (name for name in others if name != key):
        text = text_of(frame[name]).replace("", np.nan)
        found = text.dropna().unique()
        # F and M are units too.
        units = sum(len(cell) > 1 and is_unit(cell) for cell in found) > len(found) / 2
        if units or words_of(name) in ("unit", "units"):
            variables |= _units(tests, text)
        elif text.groupby(ids).nunique().max() <= 1:
            kept[name] = frame[name].mask(text.isna()).groupby(ids, sort=False).first()
        else:
            dropped.append(name)
    message = f"Left out, since a patient's rows differ there: {listed('column', dropped)}."
    flags = [*table.flags, *[Flag("columns_left_out", message)] * bool(dropped)]
    frame = pd.concat([pd.DataFrame({key: wide.index, **kept}, index=wide.index), wide], axis=1)
    return replace(table, frame=frame.reset_index(drop=True), flags=flags, variables=variables), key


def _patient_column(names: list[str]) -> str:
    found = [name for name in names if PATIENT_NAME.fullmatch(words_of(name))]
    found = found or [name for name in names if has_id_name(name)] or names
    if len(found) != 1:
        raise HarnessError("dataset.pivot needs the patients' column too: dataset.id=COLUMN.")
    return found[0]


def _units(tests: pd.Series, units: pd.Series) -> dict[str, Variable]:
    found: dict[str, Variable] = {}
    for test, unit in pd.concat([tests, units], axis=1).dropna().drop_duplicates().to_numpy():
        if unit_key(first := found.setdefault(test, Variable(unit=unit)).unit) != unit_key(unit):
            raise HarnessError(
                f"'{test}' is given in '{first}' and in '{unit}'. Convert it to one unit."
            )
    return found
