"""Hand a file to the library that reads its format."""

from pathlib import Path

import pandas as pd

from harness.cohorts.tables.delimited import read_delimited
from harness.cohorts.tables.statistics import READSTAT, read_statistics_file
from harness.cohorts.tables.table import MAX_BYTES, Reading, Table, check_size, unreadable
from harness.cohorts.tables.workbooks import read_workbook
from harness.core.errors import HarnessError, nearest_name

WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
PARQUET = {".parquet", ".pq"}


def read_file(location: str | Path | None, reading: Reading) -> Table:
    """The cells of a file, whose extension gives its format; an unknown one means text."""
    if location is None or location == "":
        raise HarnessError("No file was given. Set dataset.path=FILE.")
    path = Path(str(location)).expanduser()
    suffix = path.suffix.lower()
    try:
        _check_file(path)
        if suffix in WORKBOOKS:
            return read_workbook(path, reading)
        if suffix in PARQUET:
            return _read_parquet(path)
        if suffix in READSTAT:
            return read_statistics_file(path)
        return read_delimited(path, reading)
    except OSError as error:
        raise unreadable(path, error) from error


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


def _read_parquet(path: Path) -> Table:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        size = pq.read_metadata(path)
        check_size(size.num_rows, size.num_columns)
        # Nullable integers, because a long id with gaps would lose digits as a float.
        frame = pd.read_parquet(path, dtype_backend="numpy_nullable")
    except pa.ArrowException as error:
        raise unreadable(path, error) from error
    named = [name for name in frame.index.names if name is not None]
    return Table(frame.reset_index(named, allow_duplicates=True) if named else frame)
