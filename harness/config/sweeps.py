"""From the overrides of a sweep to those of each job."""

import glob
from collections.abc import Mapping, Sequence
from itertools import islice, product
from math import prod
from pathlib import Path
from typing import Any

from hydra.core.override_parser.types import Override

from harness.config.quoting import quote
from harness.core.errors import HarnessError

MAX_JOBS = 100_000
# A run's name has these anyway.
NAMED = ("dataset", "dataset.path", "algorithm", "seed")


def combinations(overrides: Sequence[Override]) -> list[list[str]]:
    """The overrides of each job. Of two for one key, the later counts."""
    values: dict[str, list[str]] = {}
    for override in overrides:
        key = override.get_key_element()
        if not override.is_sweep_override():
            texts = [override.get_value_element_as_str()]
        elif override.is_hydra_override():
            raise HarnessError(f"{key} takes one value for a sweep.")
        elif override.is_discrete_sweep():
            texts = list(islice(override.sweep_string_iterator(), MAX_JOBS + 1))
        else:
            raise HarnessError(f"{key} needs a list or a range; algorithm.space tunes an interval.")
        values[key] = [f"{key}={text}" for text in texts]
    require_size(prod(map(len, values.values())))
    return [list(job) for job in product(*values.values())]


def require_size(n_jobs: int) -> None:
    if not 0 < n_jobs <= MAX_JOBS:
        raise HarnessError(f"A sweep takes from 1 to {MAX_JOBS:,} jobs.")


def key_of(override: str) -> str:
    return override.partition("=")[0].lstrip("+~")


def swept_keys(sweep: Sequence[Sequence[str]]) -> set[str]:
    in_all = set(sweep[0]).intersection(*sweep)
    return {key_of(text) for job in sweep for text in job if text not in in_all}


def variant(overrides: Sequence[str], swept: set[str]) -> str:
    """The settings that belong in a run's name: the swept, and any of the method or preparation."""
    return ", ".join(
        text.lstrip("+").removeprefix("algorithm.").removeprefix("dataset.")
        for text in overrides
        if (key := key_of(text)) not in NAMED
        and (key in swept or key.startswith(("preprocess", "algorithm.")))
    )


def tables_in(dataset: Mapping[str, Any]) -> list[str]:
    """An override for each table, if the path is a folder or a pattern such as ``data/*.csv``."""
    if not str(dataset.get("_target_")).endswith(".load_table") or not dataset.get("path"):
        return []
    path = Path(str(dataset["path"])).expanduser()
    if path.is_dir():
        from harness.cohorts.tables.files import PARQUET, WORKBOOKS
        from harness.cohorts.tables.statistics import READSTAT

        known = {".csv", ".tsv", *WORKBOOKS, *PARQUET, *READSTAT}
        found = [file for file in path.iterdir() if file.suffix.lower() in known]
    elif "*" in str(path) and not path.exists():
        found = [Path(name) for name in glob.glob(str(path))]  # noqa: PTH207  It may be absolute.
    else:
        return []
    # Not hidden files, nor the lock of a workbook that is open.
    files = sorted(f for f in found if f.is_file() and not f.name.startswith((".", "~$")))
    if not files:
        raise HarnessError(f"There is no table in '{path}'. Set dataset.path to a file.")
    return [f"dataset.path={quote(str(file))}" for file in files]


def given_columns(dataset: Mapping[str, Any]) -> list[Any]:
    return as_list(dataset.get("given"))


def as_list(value: Any) -> list[Any]:
    return [] if value is None else value if isinstance(value, list) else [value]
