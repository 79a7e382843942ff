"""Excel and OpenDocument workbooks."""

import zipfile
import zlib
from pathlib import Path

import pandas as pd

from harness.cohorts.tables.checks import listed
from harness.cohorts.tables.extent import check_sheets
from harness.cohorts.tables.layout import HEAD_ROWS, find_layout
from harness.cohorts.tables.margins import empty_rows
from harness.cohorts.tables.table import Reading, Table, check_size, unreadable
from harness.core.errors import HarnessError, nearest_name
from harness.core.flag import Flag


def read_workbook(path: Path, reading: Reading) -> Table:
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    flags = []
    try:
        check_sheets(path)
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
    except (CalamineError, zipfile.BadZipFile, zlib.error, RuntimeError) as error:
        raise unreadable(path, error) from error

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
    body = body.drop(index=empty_rows(body))
    headed = max(at for at, name in enumerate(layout.names) if name) + 1
    if len(stray := body.index[empty_rows(body.iloc[:, :headed])]):
        detail = f"See {listed('line', stray + layout.start + 1)}."
        flags.append(Flag("stray_cells", "Skipped cells that lie outside the table.", detail))
    return layout.table(body.drop(index=stray), flags)


def _named_sheet(wanted: str | int, names: list[str]) -> str:
    if str(wanted) in names:
        return str(wanted)
    if isinstance(wanted, int) and 1 <= wanted <= len(names):
        return names[wanted - 1]
    raise HarnessError(f"dataset.sheet: no sheet is '{wanted}'. {nearest_name(str(wanted), names)}")
