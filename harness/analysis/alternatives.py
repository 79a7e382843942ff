"""The other answers that ``auto`` found, described for a reader."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy import ndarray

from harness.analysis.bedside import deciding_columns
from harness.analysis.profiles.clusters import cluster_marks, profile_table
from harness.analysis.profiles.disclosure import described_groups
from harness.analysis.result import Result
from harness.core.labels import cluster_sizes
from harness.metrics import ari


@dataclass(frozen=True, eq=False)
class OtherAnswer:
    """``algorithm`` with ``params`` takes it, and ``ari`` is its agreement with the run's own."""

    algorithm: str
    params: dict[str, Any]
    separated: bool
    sizes: list[int]
    ari: float
    marks: pd.DataFrame
    deciding: tuple[str, ...]


def other_answers(result: Result, searched: ndarray) -> tuple[OtherAnswer, ...]:
    """``searched`` are the input rows that the search worked on."""
    features, used = result.cohort.features.iloc[searched], result.prepared.used
    every = np.ones(len(features), bool)
    return tuple(
        OtherAnswer(
            other.algorithm,
            other.params,
            other.separated,
            cluster_sizes(other.labels).tolist(),
            ari(result.labels[used], other.labels[used]),
            cluster_marks(profile_table(features, every, described_groups(labels, every))),
            deciding_columns(features, labels, result.seed),
        )
        for other in result.selection.alternatives[1:]
        for labels in [other.labels[searched]]
    )
