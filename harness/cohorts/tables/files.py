"""Hand a file to the library that reads its format."""

from pathlib import Path

import pandas as pd

from harness.cohorts.tables.delimited import read_delimited
from harness.cohorts.tables.layout import HEAD_ROWS, empty_rows, find_layout
from harness.cohorts.tables.table import MAX_BYTES, Reading, Table, check_size
from harness.core.errors import HarnessError, nearest_name
from harness.core.flag import Flag

WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
PARQUET = {".parquet", ".pq"}
READSTAT = {
    ".sav": "read_sav",
    ".zsav": "read_sav",
    ".por": "read_por",
    ".dta": "read_dta",
    ".sas7bdat": "read_sas7bdat",
    ".xpt": "read_xport",
}


def read_file(location: str | Path | None, reading: Reading) -> Table:
    """The cells of a file, whose extension gives its format; an unknown one means text."""
    if location is None or location == "":
        raise HarnessError("No file was given. Set dataset.path=FILE.")
    path = Path(str(location)).expanduser()
    suffix = path.suffix.lower()
    try:
        _check_file(path)
        if suffix in WORKBOOKS:
            return _read_workbook(path, reading)
        if suffix in PARQUET:
            return _read_parquet(path)
        if suffix in READSTAT:
            return _read_statistics_file(path, READSTAT[suffix])
        return read_delimited(path, reading)
    except OSError as error:
        raise _unreadable(path, error) from error


def _check_file(path: Path) -> None:
    if path.is_dir():
        raise HarnessError(f"'{path}' is a folder. Set dataset.path to a file in it.")
    if not path.exists():
        beside = [file.name for file in path.parent.glob(f"*{path.suffix}")]
        hint = nearest_name(path.name, beside) if beside else "Check dataset.path."
        raise HarnessError(f"There is no file '{path}'. {hint}")
    size = path.stat().st_size
    if size == 0:
        raise HarnessError(f"'{path.name}' is empty. Export it again.")
    if size > MAX_BYTES:
        raise HarnessError(
            f"'{path.name}' takes {size / 1e9:.1f} GB; the limit is {MAX_BYTES / 1e9:.0f} GB. "
            "Export fewer rows or columns."
        )


def _unreadable(path: Path, error: Exception) -> HarnessError:
    return HarnessError(
        f"Cannot read '{path.name}': {error}. Check that it opens without a password and that "
        "its extension matches its format, or export it again as CSV."
    )


def _read_workbook(path: Path, reading: Reading) -> Table:
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    flags = []
    try:
        with CalamineWorkbook.from_path(path) as book:
            if reading.sheet is not None:
                names = [_named_sheet(reading.sheet, book.sheet_names)]
            else:
                names = [
                    sheet.name
                    for sheet in book.sheets_metadata
                    if sheet.visible == SheetVisibleEnum.Visible
                    and sheet.typ == SheetTypeEnum.WorkSheet
                ]
            sheets = [book.get_sheet_by_name(name, load_merged_cells=False) for name in names]
    except CalamineError as error:
        raise _unreadable(path, error) from error

    sizes = {sheet.name: sheet.height * sheet.width for sheet in sheets if sheet.height}
    if not sizes:
        raise HarnessError(f"The sheet read from '{path.name}' is empty. Check dataset.sheet.")
    sheet = max(sheets, key=lambda sheet: sizes.get(sheet.name, 0))
    choice = f"Its sheets are {', '.join(map(repr, sizes))}; choose with dataset.sheet=NAME."
    # Notes and code books are small beside the data; two large sheets are the user's choice.
    if sum(2 * size > sizes[sheet.name] for size in sizes.values()) > 1:
        raise HarnessError(f"'{path.name}' holds more than one table. {choice}")
    if len(sizes) > 1:
        message = f"Read the largest of the workbook's {len(sizes)} sheets."
        flags.append(Flag("sheet_chosen", message, f"It is '{sheet.name}'. {choice}"))
    check_size(sheet.height, sheet.width)
    rows = sheet.to_python(skip_empty_area=False)
    layout = find_layout(rows[:HEAD_ROWS], reading)
    body = pd.DataFrame(rows[layout.start :], dtype=object)
    return layout.table(body.drop(index=empty_rows(body)), flags)


def _named_sheet(wanted: str | int, names: list[str]) -> str:
    if str(wanted) in names:
        return str(wanted)
    if isinstance(wanted, int) and 1 <= wanted <= len(names):
        return names[wanted - 1]
    raise HarnessError(f"dataset.sheet: no sheet is '{wanted}'. {nearest_name(str(wanted), names)}")


def _read_parquet(path: Path) -> Table:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        size = pq.read_metadata(path)
        check_size(size.num_rows, size.num_columns)
        # Nullable integers, because a long id with gaps would lose digits as a float.
        frame = pd.read_parquet(path, dtype_backend="numpy_nullable")
    except pa.ArrowException as error:
        raise _unreadable(path, error) from error
    named = [name for name in frame.index.names if name is not None]
    return Table(frame.reset_index(named, allow_duplicates=True) if named else frame)


def _read_statistics_file(path: Path, reader: str) -> Table:
    import pyreadstat

    read = getattr(pyreadstat, reader)
    try:
        _, about = read(path, metadataonly=True)
        check_size(about.number_rows or 0, about.number_columns)
        frame, about = read(path)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        raise _unreadable(path, error) from error
    # Codes are kept rather than their labels, so that a later CSV export spells them alike.
    for name, labels in about.variable_value_labels.items():
        if frame[name].dropna().isin(list(labels)).all():
            frame[name] = frame[name].astype("category")
    return Table(frame)
