"""Prepared rows together with the geometry that fits on them share."""

import math
import threading
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy import ndarray
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.linalg.lapack import dpstrf
from scipy.spatial.distance import squareform

from harness.core.checks import require_choice
from harness.core.errors import HarnessError
from harness.core.measured import Measured
from harness.core.protocol import QUADRATIC_ROWS
from harness.core.seeds import generator
from harness.core.threads import parallel_map
from harness.geometry import kernels

METRICS = ("euclidean", "manhattan")
# The most rows for which a distance matrix is kept: 72 MB.
MATRIX_ROWS = 3000
WIDE_COLUMNS = 64
# The most neighbours that are worth keeping in order as they are found.
INSERTED_NEIGHBOURS = 128
# On a long table with no more columns than this, a k-d tree beats comparing all pairs.
TREE_COLUMNS = 5
# Beyond this, sums of squared distances overflow.
LARGEST_VALUE = 1e100

Value = TypeVar("Value")


class TiledRows(NamedTuple):
    """Rows as the k-means kernels take them. ``table``, their squared distances, may be empty."""

    X: ndarray
    tiles: ndarray
    table: ndarray

    @classmethod
    def of(cls, X: ndarray) -> "TiledRows":
        return cls(X, kernels.tiles.tiled(X), X[:0])


class Points:
    """A finite matrix, its metric, and a memory of what has been derived from them.

    One distance matrix, neighbour graph or tree then serves every trial, resample and algorithm.
    Treat every array that it hands out as read-only. ``measured`` holds the same rows before
    imputation and coding, where those changed anything.
    """

    def __init__(
        self, X: ndarray, metric: str = "euclidean", measured: Measured | None = None
    ) -> None:
        self.X = np.require(X, np.float64, ["C", "W", "A"])  # One layout, so one compilation.
        self.metric, self.measured = metric, measured
        self._origin: tuple[Points, ndarray] | None = None
        self._memory: dict[Hashable, Any] = {}
        self._locks: dict[Hashable, threading.Lock] = {}

    @classmethod
    def checked(cls, X: ArrayLike, metric: str = "euclidean") -> "Points":
        """Points from a caller's array, which may be anything."""
        require_choice("metric", metric, METRICS)
        try:
            matrix = np.asarray(X, dtype=np.float64)
        except (TypeError, ValueError) as error:
            raise HarnessError(f"X must hold numbers only: {error}") from None
        if matrix.ndim != 2 or matrix.size == 0:
            raise HarnessError(f"X must be a table of rows × columns, not of shape {matrix.shape}.")
        if not -LARGEST_VALUE < matrix.min() <= matrix.max() < LARGEST_VALUE:
            row, column = np.argwhere(~(np.abs(matrix) < LARGEST_VALUE))[0]
            raise HarnessError(
                f"X[{row}, {column}] is missing, infinite or beyond ±{LARGEST_VALUE:g}. "
                "Impute or drop such values first."
            )
        return cls(matrix, metric)

    def __reduce__(self) -> tuple[type["Points"], tuple]:
        """A copy or a pickle has the rows alone: what was derived from them can be again."""
        return Points, (self.X, self.metric, self.measured)

    def __len__(self) -> int:
        return len(self.X)

    def remember(self, key: Hashable, compute: Callable[[], Value]) -> Value:
        """``compute()``, run once for each key, even when threads ask together."""
        with self._locks.setdefault(key, threading.Lock()):
            if key not in self._memory:
                self._memory[key] = compute()
            return self._memory[key]

    def remember_latest(self, kind: str, key: Hashable, compute: Callable[[], Value]) -> Value:
        """As ``remember``, for values so large that only one of a kind is kept."""
        with self._locks.setdefault(kind, threading.Lock()):
            if self._memory.get(kind, [None])[0] != key:
                self._memory[kind] = key, compute()
            return self._memory[kind][1]

    def inherit(
        self,
        key: Hashable,
        compute: Callable[["Points"], Value],
        restrict: Callable[[Value, ndarray], Value],
    ) -> Value:
        """As ``remember``, but a subset takes the whole's value, restricted to its own rows."""
        if self._origin is None:
            return self.remember(key, lambda: compute(self))
        whole, rows = self._origin
        return self.remember(key, lambda: restrict(whole.inherit(key, compute, restrict), rows))

    def take(self, rows: ndarray) -> "Points":
        """Any rows, repeats too, sharing nothing with these."""
        return Points(self.X[rows], self.metric, self.measured and self.measured.take(rows))

    def subset(self, rows: ndarray) -> "Points":
        """``rows`` are distinct."""
        part = self.take(rows)
        if len(self) <= MATRIX_ROWS:
            part._origin = (self, rows)
        return part

    def sample_rows(self, limit: int, seed: int) -> ndarray:
        """At most ``limit`` rows in their own order. Smaller samples lie within larger ones."""
        if len(self) <= limit:
            return np.arange(len(self))
        return np.sort(generator(seed, "sample").permutation(len(self))[:limit])

    def sample(self, limit: int, seed: int) -> "Points":
        if len(self) <= limit:
            return self
        return self.remember(
            ("sample", limit, seed),
            lambda: self.take(self.sample_rows(limit, seed)),
        )

    @property
    def is_subset(self) -> bool:
        return self._origin is not None

    @property
    def manhattan(self) -> bool:
        return self.metric == "manhattan"

    @property
    def columns(self) -> ndarray:
        return self.remember("columns", lambda: np.array(self.X.T, order="C"))

    @property
    def tiles(self) -> ndarray:
        return self.remember("tiles", lambda: kernels.tiles.tiled(self.X))

    def single_precision(self, with_table: bool = False) -> TiledRows:
        """In single precision, centred and scaled so that no offset or unit can overflow."""

        def compute(whole: Points) -> TiledRows:
            centred = whole.X - whole.X.mean(axis=0)
            centred /= np.sqrt(np.vdot(centred, centred) / len(whole)) or 1.0
            return TiledRows.of(centred.astype(np.float32))

        def tabulate() -> TiledRows:
            X, tiles, _ = self.single_precision()
            if self._origin is None or len(self._origin[0]) > 2 * len(self):
                return TiledRows(X, tiles, kernels.distances.cost_table(X, tiles, False))
            whole, rows = self._origin
            padded = np.resize(rows, tiles.size // X.shape[1])
            return TiledRows(
                X,
                tiles,
                kernels.distances.submatrix(whole.single_precision(True).table, rows, padded),
            )

        if with_table:
            return self.remember("single precision with table", tabulate)
        return self.inherit(
            "single precision", compute, lambda all_, rows: TiledRows.of(all_.X[rows])
        )

    @property
    def variances(self) -> ndarray:
        """Of each column."""

        def compute() -> ndarray:
            # In parts that stay in the cache, and about one row, so a constant gives exactly 0.
            sums, squares = np.zeros((2, self.X.shape[1]))
            for part in np.array_split(self.X, self.X.size // 50_000 + 1):
                shifted = part - self.X[0]
                sums += shifted.sum(axis=0)
                squares += np.einsum("ij,ij->j", shifted, shifted)
            return squares / len(self) - np.square(sums / len(self))

        return self.remember("variances", compute)

    @property
    def wide(self) -> bool:
        """Whether matrix products beat plain loops over the columns."""
        return self.X.shape[1] >= WIDE_COLUMNS and not self.manhattan

    @property
    def rotated(self) -> "Points":
        """Points with the same Euclidean distances and no more columns than rows."""

        def compute() -> Points:
            if self._origin is not None:
                return self._origin[0].rotated.subset(self._origin[1])
            factor, pivots, rank, _ = dpstrf(self._products(), lower=True)  # Cholesky's, pivoted.
            return Points(np.tril(factor)[np.argsort(pivots), : max(rank, 1)])

        return self if self.X.shape[1] <= 2 * len(self) else self.remember("rotated", compute)

    def _products(self) -> ndarray:
        # About a typical value of each column: rounding stays small, and whole numbers exact.
        few = np.sort(self.X[:: -(-len(self) // 5)], axis=0)
        shifted = self.X - few[len(few) // 2]
        return shifted @ shifted.T

    def pair_distances(self) -> ndarray:
        """The distance of each pair of rows, in the order of SciPy's ``pdist``."""
        if len(self) > QUADRATIC_ROWS:
            raise HarnessError(
                f"This method compares all pairs, so it takes at most {QUADRATIC_ROWS:,} rows, "
                f"not {len(self):,}. harness.evaluate fits it on a sample and labels the rest."
            )
        if self._origin is not None or self.wide:
            return squareform(self.distances(), checks=False)
        out = np.empty(math.comb(len(self), 2))  # NumPy asks for huge pages, and Numba does not.
        return kernels.distances.pairs(self.X, self.tiles, self.manhattan, out)

    def distances(self) -> ndarray:
        """The n × n matrix. It is kept up to ``MATRIX_ROWS`` rows."""

        def compute() -> ndarray:
            if self._origin is not None:
                whole, rows = self._origin
                return kernels.distances.submatrix(whole.distances(), rows, rows)
            if not self.wide or len(self) > QUADRATIC_ROWS:
                return squareform(self.pair_distances())
            return kernels.distances.from_products(self._products())

        return self.remember("distances", compute) if len(self) <= MATRIX_ROWS else compute()

    def stored_distances(self) -> ndarray:
        """The distance matrix if reading it beats computing a distance; otherwise empty."""
        many = self.X.shape[1] >= WIDE_COLUMNS and len(self) <= MATRIX_ROWS
        return self.distances() if many else np.empty((0, 0))

    def distance_quantile(self, share: float) -> float:
        """As R's ``quantile(dist(X))``, but never 0: it serves as a radius or a bandwidth."""
        lengths = self.remember("ascending distances", lambda: np.sort(self.pair_distances()))
        if (first_positive := int(lengths.searchsorted(0, "right"))) == lengths.size:
            return 1.0
        below, beyond = divmod(max(share * (lengths.size - 1), first_positive), 1)
        pair = lengths[int(below) : int(below) + 2]
        return float(pair[0] + beyond * (pair[-1] - pair[0]))

    def neighbours(self, k: int) -> tuple[ndarray, ndarray]:
        """Each row's k nearest other rows, or all if there are fewer, and the distances to them."""
        width = min(1 << max(4, (k - 1).bit_length()), len(self) - 1)  # Serves many values of k.

        def compute() -> tuple[ndarray, ndarray]:
            if inherited := self._inherited_neighbours(width):
                return inherited
            narrow = len(self) > MATRIX_ROWS and self.X.shape[1] <= TREE_COLUMNS
            if width <= INSERTED_NEIGHBOURS and not narrow:
                return kernels.distances.nearest(
                    self.tiles,
                    len(self),
                    self.X,
                    width,
                    self.manhattan,
                    True,
                    self.stored_distances(),
                )
            if not narrow and len(self) <= MATRIX_ROWS:
                others = self.distances() + np.diag(np.full(len(self), np.inf))
                found = np.argsort(others, axis=1, kind="stable")[:, :width].copy()
                return found, np.take_along_axis(others, found, axis=1)
            from sklearn.neighbors import NearestNeighbors

            # Its search by matrix products would break ties by processor and thread count.
            search = NearestNeighbors(n_neighbors=width, metric=self.metric, algorithm="kd_tree")
            return search.fit(self.X).kneighbors()[::-1]

        rows, lengths = self.remember(("neighbours", width), compute)
        return rows[:, :k], lengths[:, :k]

    def neighbour_graph(self, k: int) -> sparse.csr_array:
        """A link from each row to each of its ``k`` nearest others."""
        n, k = (others := self.neighbours(k)[0]).shape
        return sparse.csr_array((np.ones(n * k), others.ravel(), np.arange(n + 1) * k), (n, n))

    def kth_distances(self, k: int, limit: int) -> ndarray:
        """The distance to the k-th nearest other row, from each row or from a sample of ``limit``.

        A table that is short enough to keep its neighbours is never sampled.
        """
        if len(self) <= max(limit, MATRIX_ROWS):
            return self.neighbours(k)[1][:, -1]
        return self.nearest_to(self.X[self.sample_rows(limit, 0)], min(k + 1, len(self)))[1][:, -1]

    def _inherited_neighbours(self, k: int) -> tuple[ndarray, ndarray] | None:
        """From the longer lists of the whole that this is a subset of, if they reach far enough."""
        if self._origin is None or 4 * k > INSERTED_NEIGHBOURS:
            return None
        whole, rows = self._origin
        around, lengths = whole.neighbours(4 * k)
        places = np.full(len(whole), -1)
        places[rows] = np.arange(len(rows))
        around = places[around[rows]]
        kept = around >= 0
        kept &= kept.cumsum(axis=1) <= k
        if np.count_nonzero(kept) < k * len(rows):
            return None
        return around[kept].reshape(-1, k), lengths[rows][kept].reshape(-1, k)

    def nearest_to(self, queries: ndarray, k: int = 1) -> tuple[ndarray, ndarray]:
        """The k rows nearest to each query, and the distances to them."""
        queries, tiles = Points(queries).X, self.tiles
        step = max(1, 50_000_000 // self.X.size)
        parts = parallel_map(
            lambda start: kernels.distances.nearest(
                tiles,
                len(self),
                queries[start : start + step],
                k,
                self.manhattan,
                False,
                np.empty((0, 0)),
            ),
            range(0, max(len(queries), 1), step),
        )
        return np.vstack([rows for rows, _ in parts]), np.vstack([far for _, far in parts])
