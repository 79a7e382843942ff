"""``findings.json``: all that a report is made from, so that it can be made again without the data.

Values are read back by their type hints, so the file names no class and opening it runs no code.
A field that the file lacks takes its default.
"""

import json
import math
from dataclasses import fields, is_dataclass
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Union, get_args, get_origin, get_type_hints

import numpy as np
import pandas as pd

from harness.analysis.diagnostics import Diagnostics
from harness.analysis.findings import Findings
from harness.core.errors import HarnessError
from harness.store.formats import FORMAT_VERSION, read_json

FINDINGS = "findings.json"


def findings_file(found: Findings, diagnostics: Diagnostics) -> dict[str, bytes]:
    content = {"format_version": FORMAT_VERSION, "findings": found, "diagnostics": diagnostics}
    return {FINDINGS: json.dumps(to_plain(content), ensure_ascii=False, default=str).encode()}


def read_findings(folder: Path) -> tuple[Findings, Diagnostics]:
    if not (file := folder / FINDINGS).is_file():
        raise HarnessError(
            f"{folder} has no {FINDINGS}, which a report is made from. Name a run's own folder; "
            "if an earlier release wrote it, run the command in its result.json again."
        )
    content = read_json(file)
    try:
        return from_plain(content["findings"], Findings), from_plain(
            content["diagnostics"], Diagnostics
        )
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise HarnessError(f"{file} is damaged: {error!r}") from None


def to_plain(value: Any) -> Any:
    """JSON has no NaN, so that becomes null."""
    if isinstance(value, str | int | None):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, np.generic):
        return to_plain(value.item())
    if isinstance(value, np.ndarray):
        if value.dtype.kind not in "biuf":
            return {"dtype": "object", "values": to_plain(value.tolist())}
        cells = np.where(np.isfinite(value), value, np.array(None))
        return {"dtype": value.dtype.name, "values": cells.tolist()}
    if isinstance(value, pd.DataFrame):
        columns = [to_plain(column.to_numpy()) for _, column in value.items()]
        index = None if value.index.equals(pd.RangeIndex(len(value))) else value.index.tolist()
        return {"names": value.columns.tolist(), "columns": columns, "index": index}
    if is_dataclass(value):
        return {field.name: to_plain(getattr(value, field.name)) for field in fields(value)}
    if isinstance(value, dict):
        return {key: to_plain(item) for key, item in value.items()}
    return list(map(to_plain, value)) if isinstance(value, list | tuple) else value


def from_plain(value: Any, hint: Any) -> Any:
    origin, parts = get_origin(hint) or hint, get_args(hint)
    if value is None:
        return math.nan if hint is float else None
    if origin in (Union, UnionType):
        return from_plain(value, next(part for part in parts if part is not NoneType))
    if origin is np.ndarray:
        return np.array(value["values"], value["dtype"])
    if origin is pd.DataFrame:
        columns = {j: from_plain(column, np.ndarray) for j, column in enumerate(value["columns"])}
        return pd.DataFrame(columns, value["index"]).set_axis(value["names"], axis=1)
    if origin is dict:
        return {parts[0](key): from_plain(item, parts[1]) for key, item in value.items()}
    if origin in (list, tuple):
        each = parts if origin is tuple and ... not in parts else parts[:1] * len(value)
        return origin(map(from_plain, value, each))
    if hasattr(hint, "_fields"):  # A named tuple.
        return origin(*map(from_plain, value, get_type_hints(hint).values()))
    if is_dataclass(hint):
        hints = get_type_hints(hint)
        return origin(
            **{name: from_plain(value[name], hints[name]) for name in hints if name in value}
        )
    return value
