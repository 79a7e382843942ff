"""SPSS, Stata and SAS files, with what they say about their variables."""

import mmap
import re
from collections import Counter
from pathlib import Path
from typing import Any

import pandas as pd

from harness.cohorts.tables.cells import is_no_answer, level_of, spell
from harness.cohorts.tables.codes import CODES
from harness.cohorts.tables.names import tidy
from harness.cohorts.tables.table import Table, Variable, check_size, unreadable
from harness.cohorts.tables.units import label_and_unit
from harness.core.errors import HarnessError

READSTAT = {
    ".sav": "read_sav",
    ".zsav": "read_sav",
    ".por": "read_por",
    ".dta": "read_dta",
    ".sas7bdat": "read_sas7bdat",
    ".xpt": "read_xport",
}
# The library converts only the commonest display formats, and leaves the others as numbers.
DATE_FORMAT = re.compile(
    r"%-?(t[cCdwmqhyb]|d).*|(\w*DATE\w*|[DM]?TIME\w*|QYR|MOYR|WKYR|WKDAY|MONTH|YMDHMS|TOD|HHMM"
    r"|(YYMM|MMDD|DDMM|MMYY|MONYY|YYMON|YYQ|JUL|[EB]8601|IS8601|NLDAT|EURDF|WEEK)\w*|YEAR)[\d.]*"
)
XPORT_RECORD = 80


def read_statistics_file(path: Path) -> Table:
    import pyreadstat

    suffix = path.suffix.lower()
    read = getattr(pyreadstat, READSTAT[suffix])
    try:
        _, about = read(path, metadataonly=True)
        stated = about.number_rows or 0
        check_size(stated, about.number_columns)
        frame, about = read(path)
    except (
        pyreadstat.ReadstatError,
        pyreadstat.PyreadstatError,
        UnicodeError,
        OverflowError,
    ) as error:
        raise unreadable(path, error) from error
    if len(frame) < stated or not _ends_whole(path, suffix, len(frame), about):
        raise HarnessError(
            f"'{path.name}' is cut short: it ends after {len(frame):,} rows. Export it again."
        )
    return Table(frame, variables={tidy(name): _variable(frame[name], about) for name in frame})


def _ends_whole(path: Path, suffix: str, n_rows: int, about: Any) -> bool:
    """Transport files state no count of rows, but fill their last record with padding."""
    if suffix not in (".xpt", ".por"):
        return True
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        if suffix == ".por":
            return data[-XPORT_RECORD:].rstrip().endswith(b"Z")
        start = data.find(b"HEADER RECORD*******OBS") + XPORT_RECORD
        end = start + n_rows * sum(about.variable_storage_width.values())
        stated = data[start - 32 : start].strip()  # Version 8 may have the count after all.
        if (
            b"OBSV8" in data[start - XPORT_RECORD : start]
            and stated.isdigit()
            and int(stated) > n_rows
        ):
            return False
        return len(data) % XPORT_RECORD == 0 and not data[end : end + XPORT_RECORD].strip(b" \0")


def _variable(column: pd.Series, about: Any) -> Variable:
    name = column.name
    label, unit = label_and_unit(tidy(about.column_names_to_labels.get(name)))
    is_date = DATE_FORMAT.fullmatch(about.original_variable_types.get(name) or "") is not None
    labels = {code: tidy(text) for code, text in about.variable_value_labels.get(name, {}).items()}
    if column.dtype.kind in "iuf":  # Stata also labels its missing values, by letter.
        labels = dict(
            sorted((code, text) for code, text in labels.items() if not isinstance(code, str))
        )
    ordinal = about.variable_measure.get(name) == "ordinal"
    codes = [
        code
        for code, text in labels.items()
        if not isinstance(code, str) and _is_code(code, text, labels, ordinal)
    ]
    answers = {code: text for code, text in labels.items() if code not in codes}
    if not answers or not column.dropna().isin(list(labels)).all():
        return Variable(label, unit, is_date, codes=tuple(map(float, codes)))
    uses = Counter(answers.values())
    value_labels = {
        level_of(spell(code), "."): text
        if text and uses[text] == 1
        else f"{text} ({spell(code)})".strip()
        for code, text in answers.items()
    }
    levels = tuple(value_labels.values())
    ordered = ordinal and len(levels) > 2
    return Variable(label, unit, is_date, value_labels, tuple(map(float, codes)), levels, ordered)


def _is_code(code: float, label: str, labels: dict[Any, str], ordinal: bool) -> bool:
    """Labelled as no answer; or, in any language, a customary code off the end of a scale."""
    if is_no_answer(label) or label.lower() == "missing":
        return True
    steps = [other for other in labels if other not in CODES]
    if code not in CODES or not (ordinal and steps):
        return False
    # 7 is a step if 6 is, and so on outwards.
    inner = range(int(max(steps)), int(code)) if code > 0 else range(int(code), int(min(steps)))
    return len(inner) > 9 or any(step not in labels for step in inner)
