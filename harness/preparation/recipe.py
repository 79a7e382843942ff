"""A preparation with its learned constants, which treats new rows as it treated the first."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd
from numpy import ndarray

from harness.core.errors import HarnessError
from harness.core.measured import Measured
from harness.core.protocol import Preparation
from harness.geometry.components import principal_axes
from harness.geometry.points import LARGEST_VALUE, Points
from harness.preparation.tails import learn_tails, tame
from harness.preparation.ties import is_coded

KNN_NEIGHBOURS = 5
# Donors for imputation and rows for fitting Yeo-Johnson are thinned evenly to this many.
REFERENCE_ROWS = 5_000
# Beyond these powers the transform squeezes a tail into ties.
POWER_LIMITS = (-2.0, 4.0)
# The standard deviations between two categories. Cutting an even yes/no column then explains
# 0.56 of a unit of variance, just under the 0.64 of cutting a normal one; standardised, it is 1.
STEP = 1.5


@dataclass(frozen=True, eq=False)
class Recipe:
    """``constants`` holds plain arrays only, so that a recipe is saved without pickle."""

    settings: Preparation
    numeric: tuple[str, ...]
    levels: dict[str, list[str]]  # For each categorical column, in order or commonest first.
    constants: dict[str, ndarray] = field(default_factory=dict)

    @classmethod
    def learn(cls, features: pd.DataFrame, settings: Preparation) -> "Recipe":
        """The recipe for these columns. It learns its constants from the first rows it meets."""
        categorical = features.select_dtypes("category")
        levels = {str(name): _levels(column) for name, column in categorical.items()}
        numeric = tuple(name for name in features if name not in levels)
        if settings.distance == "correlation" and (levels or len(numeric) < 3):
            cause = f"'{next(iter(levels))}' is not numeric" if levels else "there are fewer"
            raise HarnessError(
                f"preprocess.distance=correlation needs three or more numeric columns; {cause}."
            )
        ordered = np.array([dtype.ordered for dtype in categorical.dtypes], float)
        return cls(settings, numeric, levels, {"ordered": ordered} if ordered.any() else {})

    @property
    def metric(self) -> str:
        """Gower's distance is the Manhattan distance between suitably scaled rows."""
        return "manhattan" if self.settings.distance == "gower" else "euclidean"

    @property
    def ordinal(self) -> tuple[str, ...]:
        """The categorical columns whose levels have an order. They are clustered as ranks."""
        return tuple(compress(self.levels, self.constants.get("ordered", ())))

    @property
    def nominal(self) -> tuple[str, ...]:
        ordinal = set(self.ordinal)
        return tuple(name for name in self.levels if name not in ordinal)

    def points(self, features: pd.DataFrame) -> Points:
        return self.with_measured(features)[0]

    def with_measured(self, features: pd.DataFrame) -> tuple[Points, Measured]:
        """The points, and the same rows before imputation, indicators and components."""
        values = self._values(features)
        gaps = np.isnan(values)
        X = self._scaled(values, gaps)
        codes = np.empty((len(X), len(self.nominal)), np.int32)
        for column, name in zip(codes.T, self.nominal, strict=True):
            column[:] = self._codes(features[name])
        if self.settings.distance == "correlation":
            X = _unit_rows(X, gaps)
        n_levels = tuple(len(self.levels[name]) for name in self.nominal)
        measured = Measured(np.where(gaps, np.nan, X) if gaps.any() else X, codes, n_levels)
        if n_levels:
            X = np.hstack([X, *self._indicators(features, codes, X)])
        if self.settings.impute == "knn":
            X = self._from_neighbours(X)
        if self.settings.distance == "gower":
            X = X / (len(self.numeric) + len(self.levels))
        if self.settings.pca is not None:
            return Points.checked(self._components(X), self.metric), measured
        own = None if X is measured.numbers else measured
        return Points(Points.checked(X).X, self.metric, own), measured

    def apply(self, features: pd.DataFrame) -> ndarray:
        return self.points(features).X

    def scaled(self, features: pd.DataFrame) -> ndarray:
        """The numeric columns after median imputation, the transform and scaling."""
        values = self._values(features.reindex(columns=[*self.numeric, *self.ordinal]))
        return self._scaled(values, np.isnan(values))[:, : len(self.numeric)]

    def _learned(self, name: str, learn: Any) -> ndarray:
        """A constant: learned from the first rows that the recipe meets, then frozen."""
        if name not in self.constants:
            self.constants[name] = np.asarray(learn(), dtype=np.float64)
        return self.constants[name]

    def _codes(self, column: pd.Series) -> ndarray:
        """−1 where missing, and for a level that the recipe never met."""
        column = column.astype("category")
        known = pd.Index(self.levels[str(column.name)]).get_indexer(column.cat.categories)
        return np.append(known, -1)[column.cat.codes]

    def _values(self, features: pd.DataFrame) -> ndarray:
        """The numeric columns, then the ranks of the ordinal ones."""
        X = features[list(self.numeric)].to_numpy(np.float64, copy=True)
        if (huge := (np.abs(X) >= LARGEST_VALUE).any(axis=0)).any():
            raise HarnessError(
                f"Column '{self.numeric[huge.argmax()]}' holds values beyond ±{LARGEST_VALUE:g}; "
                "rescale it, or declare them under dataset.missing."
            )
        ranks = [self._codes(features[name]) for name in self.ordinal]
        return np.column_stack([X, *(np.where(r < 0, np.nan, r) for r in ranks)]) if ranks else X

    def _scaled(self, X: ndarray, gaps: ndarray) -> ndarray:
        """Changes ``X``."""
        if not X.shape[1]:
            return X
        settings, numeric = self.settings, X[:, : len(self.numeric)]
        medians = self._learned("medians", lambda: _by_column(np.median, X))
        tails = settings.transform == "auto" and self._learned(
            "tails", lambda: learn_tails(numeric)
        )
        if settings.impute != "knn":
            np.copyto(X, medians, where=gaps)
        if isinstance(tails, ndarray):
            tame(numeric, tails)
        elif settings.transform == "log1p":
            self._log1p(numeric)
        elif settings.transform == "yeo_johnson":
            self._yeo_johnson(numeric, medians[: len(self.numeric)])
        if (scaling := self._scaling()) is not None:
            # Imputed values would shrink a column's spread, and so raise its weight.
            known = np.where(gaps, np.nan, X) if isinstance(tails, ndarray) and gaps.any() else X
            centre = self._learned("centre", lambda: _by_column(scaling[0], known))
            spread = self._learned("spread", lambda: _by_column(scaling[1], known))
            if scaling[1] is _sd_or_steps:
                self._learned("limited", lambda: spread > _by_column(_sd, known))
            X -= centre
            X /= spread
        return X

    def _scaling(self) -> tuple[Any, Any] | None:
        scale, distance = self.settings.scale, self.settings.distance
        if distance == "gower":
            return np.min, lambda values: np.ptp(values) or 1.0
        if scale == "auto":
            return None if distance == "correlation" else (np.mean, _sd_or_steps)
        return {"standard": (np.mean, _sd), "robust": (np.median, _iqr)}.get(scale)

    def _log1p(self, X: ndarray) -> None:
        if (counts := (X <= -1).sum(axis=0)).any():
            named = ", ".join(
                f"'{self.numeric[j]}' has {counts[j]}" for j in np.flatnonzero(counts)
            )
            raise HarnessError(
                f"log1p cannot take negative values of −1 or below: {named}. "
                "preprocess.transform=yeo_johnson accepts them."
            )
        np.log1p(X, out=X)

    def _yeo_johnson(self, X: ndarray, medians: ndarray) -> None:
        from scipy.stats import yeojohnson, yeojohnson_normmax

        def best_power(values: ndarray) -> float:
            values = _thinned(values)
            return np.clip(yeojohnson_normmax(values), *POWER_LIMITS) if np.ptp(values) else 1.0

        # The transform bends at 0 on a scale of 1, so it is fitted in the column's own units.
        units = self._learned("units", lambda: _by_column(_iqr, X))
        X -= medians
        X /= units
        for j, power in enumerate(self._learned("powers", lambda: _by_column(best_power, X))):
            X[:, j] = yeojohnson(X[:, j], power) * units[j]

    def _indicators(
        self, features: pd.DataFrame, codes: ndarray, numbers: ndarray
    ) -> Iterator[ndarray]:
        """Any two levels of a column lie one step apart. A gap takes the commonest."""
        gower = self.settings.distance == "gower"

        def learn_step() -> float:
            if gower or not numbers.shape[1]:
                return 1.0
            return STEP if self.settings.scale == "auto" else np.median(_by_column(_sd, numbers))

        step = self._learned("category_step", learn_step)
        for name, column in zip(self.nominal, codes.T, strict=True):
            missing, n_levels = features[name].isna().to_numpy(), len(self.levels[name])
            filled = np.where(missing, 0, column)[:, None]
            if n_levels <= 2:
                block = (filled != 0) * step
            else:
                block = (filled == np.arange(n_levels)) * step / (2 if gower else 2**0.5)
            if self.settings.impute == "knn":
                block[missing] = np.nan
            yield block

    def _from_neighbours(self, X: ndarray) -> ndarray:
        from sklearn import config_context
        from sklearn.impute import KNNImputer

        def choose_donors() -> ndarray:
            first_known = np.isnan(X).argmin(axis=0)  # So that no column is empty among donors.
            return X[np.union1d(_thinned(np.arange(len(X))), first_known)]

        imputer = KNNImputer(n_neighbors=KNN_NEIGHBOURS).fit(self._learned("donors", choose_donors))
        with config_context(working_memory=128):
            return imputer.transform(X)

    def _components(self, X: ndarray) -> ndarray:
        X = X - self._learned("pca_mean", lambda: X.mean(axis=0))
        if "pca_axes" not in self.constants:
            axes, shares = principal_axes(X)
            count = self.settings.pca or 0
            if isinstance(count, float):
                count = min(int(np.searchsorted(np.cumsum(shares), count)) + 1, len(shares))
            if count > len(shares):
                raise HarnessError(
                    f"preprocess.pca={count} is more than the data's {len(shares)} components."
                )
            self.constants.update(pca_axes=axes[:count], pca_shares=shares)
        return X @ self.constants["pca_axes"].T


def _levels(column: pd.Series) -> list[str]:
    """A scale's levels in order; otherwise those that occur, the commonest first."""
    if column.cat.ordered:
        return list(map(str, column.cat.categories))
    counts = column.value_counts()
    return [level for _, level in sorted((-n, str(level)) for level, n in counts.items() if n)]


def _unit_rows(X: ndarray, gaps: ndarray) -> ndarray:
    """Rows between which the squared Euclidean distance is 2 × (1 − Pearson's r).

    A gap counts as the row's own mean, since the column's median knows nothing of the row's level.
    """
    X = np.where(gaps, 0.0, X - np.mean(X, axis=1, where=~gaps, keepdims=True))
    return X / np.maximum(np.linalg.norm(X, axis=1, keepdims=True), 1e-300)


def _by_column(statistic: Any, X: ndarray) -> list[float]:
    return [statistic(column[~np.isnan(column)]) for column in X.T]


def _sd(values: ndarray) -> float:
    span = np.ptp(values)  # Dividing by it first keeps the squares from underflowing.
    return float((values / span).std(ddof=1) * span) if span else 1.0


def _sd_or_steps(values: ndarray) -> float:
    """The standard deviation, or more if neighbouring codes would lie over ``STEP`` apart."""
    gaps = np.diff(np.unique(values)) if is_coded(values) else ()
    return max(_sd(values), min(gaps, default=0.0) / STEP)


def _iqr(values: ndarray) -> float:
    """The standard deviation stands in where over half of the values are the same."""
    return float(np.ptp(np.quantile(values, [0.25, 0.75]))) or _sd(values)


def _thinned(values: ndarray) -> ndarray:
    return values[:: -(-len(values) // REFERENCE_ROWS)]
