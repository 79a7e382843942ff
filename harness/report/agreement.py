"""How far stored runs agree with each other, from their labels alone."""

import io
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from itertools import combinations

import numpy as np
import pandas as pd
from numpy import ndarray

from harness.analysis.stability import DOUBTFUL, best_matches
from harness.benchmark.current import grouped, settings
from harness.benchmark.leaderboard import Board, Row
from harness.core.labels import NOISE
from harness.core.protocol import Preparation
from harness.core.seeds import generator
from harness.metrics import ari
from harness.store.tracking.runs import ROW, StoredRun
from harness.store.tracking.store import Store, StoreError

# Agreement is measured on a seeded sample of at most this many rows.
COMPARED_ROWS = 100_000
# The most methods and preparations of one data set that are compared.
MOST_METHODS = 12
MOST_PREPARATIONS = 6


class Artifacts:
    """The stored files of runs, each fetched once. One that is lost is None, and is counted."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._labels: dict[str, ndarray | None] = {}
        self.lost: set[str] = set()
        self.sampled = False

    def plot(self, run: StoredRun, name: str) -> bytes | None:
        return self._fetch(run, f"plots/{name}.{run.params['figures.format']}")

    def labels(self, run: StoredRun) -> ndarray | None:
        if run.run_id not in self._labels:
            content = self._fetch(run, "labels.csv")
            self._labels[run.run_id] = None if content is None else self._parsed(content)
        return self._labels[run.run_id]

    def _parsed(self, content: bytes) -> ndarray:
        labels = pd.read_csv(io.BytesIO(content))["cluster"].to_numpy()
        if len(labels) <= COMPARED_ROWS:
            return labels
        self.sampled = True
        return labels[generator(0, "agreement").choice(len(labels), COMPARED_ROWS, replace=False)]

    def _fetch(self, run: StoredRun, path: str) -> bytes | None:
        try:
            return self._store.artifact(run.run_id, path)
        except StoreError:
            self.lost.add(run.run_id)
            return None


@dataclass(frozen=True)
class Robustness:
    """One method under two preparations, on the ``n_rows`` that both put in a cluster.

    ``n_found_again`` of the first's ``n_clusters`` have a match in the second.
    """

    method: str
    change: str
    seed: int
    n_rows: int
    ari: float
    n_clusters: int
    n_found_again: int
    n_clusters_after: int

    @property
    def survives(self) -> bool:
        return self.n_found_again == self.n_clusters


def on_one_seed(board: Board) -> list[tuple[Row, StoredRun]]:
    """The best methods' runs on the very same rows: those of the seed that most methods have."""
    owners = {run: row for row in board.rows[:MOST_METHODS] for run in row.runs}
    return [(owners[run], run) for run in max(grouped(owners, _rows_key), key=len)]


def pairwise_ari(runs: Sequence[tuple[Row, StoredRun]], artifacts: Artifacts) -> pd.DataFrame:
    """Methods × methods. Noise counts as a cluster; unassigned rows do not count."""
    found = [(row.label, own) for row, run in runs if (own := artifacts.labels(run)) is not None]
    names, labels = [name for name, _ in found], np.array([own for _, own in found])
    if found and "rows_left_out" in runs[0][1].flags:
        labels = labels[:, (labels != NOISE).any(axis=0)]
    matrix = np.eye(len(found))
    for i, j in combinations(range(len(found)), 2):
        matrix[i, j] = matrix[j, i] = ari(labels[i], labels[j])
    return pd.DataFrame(matrix, names, names)


def preparations(boards: Sequence[Board]) -> list[list[Board]]:
    """Sets of boards that differ in preparation only, the plainest preparation first."""
    families: dict[str, list[Board]] = {}
    for board in boards:
        data = settings(board.runs[0], ("dataset.", "protocol.max_rows")) | {"": board.dataset}
        families.setdefault(repr(sorted(data.items())), []).append(board)
    usual = {key: str(value) for key, value in asdict(Preparation()).items()}
    return [
        sorted(family, key=lambda board: len(_preparation(board).items() - usual.items()))
        for family in families.values()
        if len(family) > 1
    ]


def robustness(family: Sequence[Board], artifacts: Artifacts) -> list[Robustness]:
    """Each method under the first preparation, against itself under each other one."""
    plain, compared = family[0], []
    for board in family[1:MOST_PREPARATIONS]:
        twins = {(run.tags[ROW], _rows_key(run)): run for row in board.rows for run in row.runs}
        before, after = _preparation(plain), _preparation(board)
        change = ", ".join(
            f"{key}: {before.get(key, 'none')} → {after.get(key, 'none')}"
            for key in sorted(before | after)
            if before.get(key) != after.get(key)
        )
        for row, run in on_one_seed(plain):
            if twin := twins.get((run.tags[ROW], _rows_key(run))):
                compared += _compare(row.label, change, run, twin, artifacts)
    return compared


def _compare(
    method: str, change: str, run: StoredRun, twin: StoredRun, artifacts: Artifacts
) -> list[Robustness]:
    first, second = artifacts.labels(run), artifacts.labels(twin)
    k, k_after = (int(each.metrics["n_clusters"]) for each in (run, twin))
    if first is None or second is None or k < 2:
        return []
    both = (first != NOISE) & (second != NOISE)
    first, second = first[both], second[both]
    again = 0
    if both.any() and k_after > 1:
        again = int(np.sum(best_matches(first, second, k)[0] >= DOUBTFUL))
    seed, agreement = int(run.params["seed"]), ari(first, second)
    return [Robustness(method, change, seed, len(first), agreement, k, again, k_after)]


def _rows_key(run: StoredRun) -> tuple[str, str]:
    return run.params["seed"], run.params["data_digest"]


def _preparation(board: Board) -> dict[str, str]:
    steps = settings(board.runs[0], ("preprocess.",))
    return {key.removeprefix("preprocess."): value for key, value in steps.items()}
