"""Training rows as they were measured, which show what to expect of a new row's other columns."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy import ndarray
from scipy.special import ndtri

from harness.core.seeds import generator

MOST_ROWS = 2_000
DONORS = 20


@dataclass(frozen=True, eq=False)
class Examples:
    """``values`` is rows × ``columns``, without gaps. A category is its place in ``categories``.

    ``bounds`` has each column's least and greatest value among all training rows.
    """

    columns: list[str]
    categories: dict[str, list[str]]
    ordinal: list[str]
    values: ndarray
    bounds: ndarray

    @classmethod
    def of(cls, features: pd.DataFrame, labels: ndarray, seed: int) -> "Examples":
        """A sample in random order. A gap takes the value of another row of its cluster."""
        columns = features.select_dtypes("category").items()
        ordinal = [str(name) for name in features if _is_ordinal(features[name].dtype)]
        categories = {
            str(name): [
                str(v) for v, n in c.value_counts(sort=False).items() if n or name in ordinal
            ]
            for name, c in columns
        }
        everyone, rng = _coded(features, categories), generator(seed, "examples")
        rows = rng.permutation(len(everyone))[:MOST_ROWS]
        values, own = everyone[rows], labels[rows]
        for j in np.flatnonzero(np.isnan(values).any(axis=0)):
            gaps, column = np.isnan(values[:, j]), everyone[:, j]
            for cluster in np.unique(own[gaps]):
                alike, wanted = values[~gaps & (own == cluster), j], gaps & (own == cluster)
                pool = alike if len(alike) else column[~np.isnan(column)]
                values[wanted, j] = rng.choice(pool, wanted.sum())
        bounds = np.array([np.nanmin(everyone, axis=0), np.nanmax(everyone, axis=0)])
        return cls(list(features), categories, ordinal, values, bounds)

    @classmethod
    def like_profiles(
        cls,
        columns: list[str],
        categories: dict[str, list[str]],
        profiles: pd.DataFrame,
        sizes: list[int],
        logged: bool,
    ) -> "Examples":
        """For a model that kept no rows: normal draws about each cluster's ``cluster_means``.

        If the model takes logarithms, no draw is negative.
        """
        rng, k = generator(0, "examples"), len(sizes)
        shares, overall = np.array(sizes) / max(sum(sizes), 1), profiles.iloc[k]
        means = profiles.iloc[: k + 1].fillna(overall)
        own = rng.choice(k, MOST_ROWS, p=shares) if k else np.zeros(MOST_ROWS, int)
        between = shares @ (means.iloc[:k] - overall) ** 2
        within = np.sqrt((profiles.iloc[k + 1] ** 2 - between).clip(lower=0).fillna(0))

        def draw(name: str) -> ndarray:
            if name not in categories:
                drawn = rng.normal(means[name].to_numpy()[own], within[name])
                return drawn.clip(min=0) if logged else drawn
            ends = means[[f"{name}: {level}" for level in categories[name]]].cumsum(axis=1)
            return (rng.random((MOST_ROWS, 1)) > ends.to_numpy()[own, :-1]).sum(axis=1)

        values = np.column_stack(list(map(draw, columns))).astype(float)
        unbounded = np.outer([-np.inf, np.inf], np.ones(len(columns)))
        return cls(columns, categories, [], values, unbounded)

    def coded(self, features: pd.DataFrame) -> ndarray:
        """As ``values``; NaN for a gap and for a category that was never met."""
        return _coded(features[self.columns], self.categories)

    def frame(self, values: ndarray) -> pd.DataFrame:
        """The reverse of ``coded``, for rows without gaps."""
        table = pd.DataFrame(values, columns=self.columns)
        for name, levels in self.categories.items():
            codes = table[name].to_numpy(int)
            table[name] = pd.Categorical.from_codes(codes, levels, ordered=name in self.ordinal)
        return table

    def donors(self, values: ndarray, ignored: ndarray | None = None) -> ndarray:
        """For each row, the examples most like it in its known and not ``ignored`` columns."""
        known = ~np.isnan(values) if ignored is None else ~np.isnan(values) & ~ignored
        (own, owners), (others, _) = self._scores(values), self._scores(self.values)
        known = known[:, owners].astype(float)
        distances = known @ (others**2).T - 2 * (own * known) @ others.T
        count = max(2, min(DONORS, len(others) // 5))
        # Equal distances go by the examples' order, whatever the processor's way of sorting.
        keys = np.rint(distances * 1e4) * len(others) + np.arange(len(others))
        return np.sort(np.argpartition(keys, count - 1, axis=1)[:, :count])

    def _scores(self, values: ndarray) -> tuple[ndarray, ndarray]:
        """Normal scores, which no skew or wild value distorts, or else an indicator for each level.

        Also the column that each comes from.
        """
        blocks = []
        for name, column, usual in zip(self.columns, values.T, np.sort(self.values.T), strict=True):
            if name in self.categories and name not in self.ordinal:
                blocks.append(column[:, None] == np.arange(len(self.categories[name])))
            else:
                ranks = usual.searchsorted(column) + usual.searchsorted(column, "right")
                blocks.append(ndtri((ranks[:, None] + 1) / (2 * len(usual) + 2)))
        owners = np.repeat(np.arange(len(blocks)), [block.shape[1] for block in blocks])
        return np.hstack(blocks, dtype=float), owners


def _is_ordinal(dtype: object) -> bool:
    return isinstance(dtype, pd.CategoricalDtype) and bool(dtype.ordered)


def _coded(features: pd.DataFrame, categories: dict[str, list[str]]) -> ndarray:
    codes = {
        name: features[name].cat.set_categories(levels).cat.codes.replace(-1, np.nan)
        for name, levels in categories.items()
    }
    table = features.copy(deep=False)
    for name, column in codes.items():
        table[name] = column
    return table.to_numpy(float, copy=True)
