"""A preparation with its learned constants, which treats new rows as it treated the first."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy import ndarray

from harness.core.errors import HarnessError
from harness.core.protocol import Preparation
from harness.geometry.points import LARGEST_VALUE
from harness.preparation.components import principal_axes

KNN_NEIGHBOURS = 5
# Donors for imputation and rows for fitting Yeo-Johnson are thinned evenly to this many.
REFERENCE_ROWS = 5_000
# Beyond these powers the transform squeezes a tail into ties.
POWER_LIMITS = (-2.0, 4.0)


@dataclass(frozen=True, eq=False)
class Recipe:
    """``constants`` holds plain arrays only, so that a recipe is saved without pickle."""

    settings: Preparation
    numeric: tuple[str, ...]
    levels: dict[str, list[str]]  # For each categorical column, the commonest first.
    constants: dict[str, ndarray] = field(default_factory=dict)

    @classmethod
    def learn(cls, features: pd.DataFrame, settings: Preparation) -> tuple["Recipe", ndarray]:
        """The recipe for these rows, and their matrix."""
        levels = {
            str(name): [str(level) for level, n in column.value_counts().items() if n]
            for name, column in features.select_dtypes("category").items()
        }
        recipe = cls(settings, tuple(name for name in features if name not in levels), levels)
        return recipe, recipe.apply(features)

    @property
    def metric(self) -> str:
        """Gower's distance is the Manhattan distance between suitably scaled rows."""
        return "manhattan" if self.settings.distance == "gower" else "euclidean"

    def apply(self, features: pd.DataFrame) -> ndarray:
        X = self.scaled(features)
        if self.levels:
            X = np.hstack([X, *self._indicators(features, X)])
        if self.settings.impute == "knn":
            X = self._from_neighbours(X)
        if self.settings.distance == "gower":
            X /= len(self.numeric) + len(self.levels)
        return X if self.settings.pca is None else self._components(X)

    def _learned(self, name: str, learn: Any) -> ndarray:
        """A constant: learned from the first rows that the recipe meets, then frozen."""
        if name not in self.constants:
            self.constants[name] = np.asarray(learn(), dtype=np.float64)
        return self.constants[name]

    def scaled(self, features: pd.DataFrame) -> ndarray:
        """The numeric columns after median imputation, the transform and scaling."""
        X = features[list(self.numeric)].to_numpy(np.float64, copy=True)
        if not self.numeric:
            return X
        if (huge := (np.abs(X) >= LARGEST_VALUE).any(axis=0)).any():
            raise HarnessError(
                f"Column '{self.numeric[huge.argmax()]}' holds values beyond ±{LARGEST_VALUE:g}; "
                "rescale it, or declare them under dataset.missing."
            )
        medians = self._learned("medians", lambda: _by_column(np.median, X))
        if self.settings.impute != "knn":
            np.copyto(X, medians, where=np.isnan(X))
        if self.settings.transform == "log1p":
            self._log1p(X)
        elif self.settings.transform == "yeo_johnson":
            self._yeo_johnson(X, medians)
        if (scaling := self._scaling()) is not None:
            X -= self._learned("centre", lambda: _by_column(scaling[0], X))
            X /= self._learned("spread", lambda: _by_column(scaling[1], X))
        return X

    def _scaling(self) -> tuple[Any, Any] | None:
        if self.settings.distance == "gower":
            return np.min, lambda values: np.ptp(values) or 1.0
        return {"standard": (np.mean, _sd), "robust": (np.median, _iqr)}.get(self.settings.scale)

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

    def _indicators(self, features: pd.DataFrame, numbers: ndarray) -> list[ndarray]:
        """Two different categories lie as far apart as one typical numeric standard deviation.

        Standardising would set yes and no at least two apart, enough to decide the clusters.
        """
        gower = self.settings.distance == "gower"
        step = self._learned(
            "category_step",
            lambda: 1.0 if gower or not self.numeric else np.median(_by_column(_sd, numbers)),
        )
        blocks = []
        for name, levels in self.levels.items():
            codes = pd.Index(levels).get_indexer(features[name].astype(object))
            missing = features[name].isna().to_numpy()
            codes[missing] = 0
            if len(levels) <= 2:
                block = (codes[:, None] != 0) * step
            else:
                block = (codes[:, None] == np.arange(len(levels))) * step / (2 if gower else 2**0.5)
            if self.settings.impute == "knn":
                block[missing] = np.nan
            blocks.append(block)
        return blocks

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
        X -= self._learned("pca_mean", lambda: X.mean(axis=0))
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


def _by_column(statistic: Any, X: ndarray) -> list[float]:
    return [statistic(column[~np.isnan(column)]) for column in X.T]


def _sd(values: ndarray) -> float:
    span = np.ptp(values)  # Dividing by it first keeps the squares from underflowing.
    return float((values / span).std(ddof=1) * span) if span else 1.0


def _iqr(values: ndarray) -> float:
    """The standard deviation stands in where over half of the values are the same."""
    return float(np.ptp(np.quantile(values, [0.25, 0.75]))) or _sd(values)


def _thinned(values: ndarray) -> ndarray:
    return values[:: -(-len(values) // REFERENCE_ROWS)]
