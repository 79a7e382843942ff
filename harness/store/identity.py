"""What makes two runs the same run: the data's content, the config, the seed and the code."""

import hashlib
import json
import platform
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd

from harness.core.cohort import Cohort
from harness.core.job import Job
from harness.core.resources import CONF, DATASETS
from harness.store.sources import source_of, targets

PACKAGE = Path(__file__).resolve().parents[1]
SOURCES = (".py", ".html", ".css", ".toml")
# The libraries whose version can change a number.
LIBRARIES = (
    "cluster-harness", "numpy", "scipy", "pandas", "scikit-learn", "numba", "optuna", "statsmodels",
)  # fmt: skip


@dataclass(frozen=True)
class Identity:
    """Digests. Runs are comparable if they share ``code`` and ``source``.

    ``source`` is the data's digest or, for data drawn anew for each seed, that of seed 0.
    ``plugin`` covers the code of an estimator from outside this package.
    """

    run: str
    data: str
    source: str
    code: str
    plugin: str

    @classmethod
    def of(cls, job: Job, data: str, source: str) -> "Identity":
        code, plugin = code_digest(), _source_digest(*targets(job.config["algorithm"]))
        names = (job.dataset, job.method.name)
        return cls(digest([names, job.config, data, code, plugin]), data, source, code, plugin)


def digest(value: Any) -> str:
    return _hash([json.dumps(value, sort_keys=True, default=str).encode()])


def cohort_digest(cohort: Cohort) -> str:
    """Of every value that a run reads, in order, and of what was said about them."""
    survival = (cohort.survival.time, cohort.survival.event) if cohort.survival else ()
    study = (cohort.outcomes, cohort.covariates, cohort.treatment, *survival)
    parts = (cohort.features, cohort.truth, cohort.ids, *study)
    values = (
        b"" if part is None else pd.util.hash_pandas_object(part, index=False).to_numpy().tobytes()
        for part in parts
    )
    described = (
        list(cohort.features), cohort.columns, cohort.flags, cohort.labels, cohort.units,
        cohort.reading, cohort.survival and cohort.survival.unit,
        None if cohort.treatment is None else list(cohort.treatment.cat.categories),
    )  # fmt: skip
    return _hash([repr(described).encode(), *values])


@cache
def versions() -> dict[str, str]:
    return {"python": platform.python_version(), **{name: version(name) for name in LIBRARIES}}


@cache
def code_digest() -> str:
    files = [file for file in PACKAGE.rglob("*") if file.suffix in SOURCES]
    # The generators' tables, and the settings that `auto` reads for its candidates.
    tables = [*sorted(DATASETS.glob("*.csv")), *sorted(CONF.glob("algorithm/*.yaml"))]
    own = sorted(file for file in files if not file.is_relative_to(DATASETS))
    libraries = [versions()[name].encode() for name in LIBRARIES]
    return _hash([*libraries, *map(Path.read_bytes, [*own, *tables])])


@cache
def _source_digest(*names: str) -> str:
    parts = [part for name in names for part in source_of(name)]
    return _hash(parts) if parts else "built in"


def _hash(parts: Iterable[bytes]) -> str:
    total = hashlib.sha256()
    for part in parts:
        total.update(len(part).to_bytes(8))
        total.update(part)
    return total.hexdigest()[:32]
