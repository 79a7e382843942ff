"""Writing CSV and JSON, and the version of what is stored."""

import json
import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from harness.core.errors import HarnessError

# Of result.json, the saved model and the runs in MLflow. Raising it needs a tested migration.
FORMAT_VERSION = 1

# A spreadsheet evaluates a cell that starts so, unless it is a plain number.
FORMULA = re.compile(r"\s*[=+\-@\t\r]")
NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", re.ASCII)


def require_readable(version: Any, what: str) -> None:
    if str(version) != str(FORMAT_VERSION):
        raise HarnessError(
            f"{what} has format version {version}, and this release reads version "
            f"{FORMAT_VERSION}. Upgrade cluster-harness."
        )


def csv_text(table: pd.DataFrame) -> str:
    """Text that a spreadsheet would evaluate gets a leading apostrophe, in the header too."""
    safe = table.set_axis(range(table.shape[1]), axis=1)
    for j, dtype in enumerate(table.dtypes):
        if dtype.kind == "f":  # pandas' float_format takes nearly twice as long.
            values = safe[j].to_numpy(float, na_value=np.nan).tolist()
            safe[j] = np.array([f"{x:.10g}" if x == x else "" for x in values], object)
        elif dtype.kind not in "biu":
            text = safe[j].astype("str")
            if any(map(_evaluated, text.unique().tolist())):
                safe[j] = text.map(_as_text)
    header = [_as_text(name) for name in table.columns]
    return safe.to_csv(index=False, header=header, lineterminator="\n")


def _evaluated(cell: Any) -> bool:
    return bool(FORMULA.match(str(cell))) and not NUMBER.fullmatch(str(cell))


def _as_text(cell: Any) -> Any:
    return f"'{cell}" if _evaluated(cell) else cell


def json_text(value: Any) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False, allow_nan=False, default=_plain) + "\n"


def read_json(file: Path) -> dict[str, Any]:
    try:
        content = json.loads(file.read_text(encoding="utf-8"))
        version = content["format_version"]
    except (ValueError, KeyError, TypeError):
        raise HarnessError(f"{file} is damaged, or was not written by cluster-harness.") from None
    require_readable(version, str(file))
    return content


def _plain(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else str(value)
