"""A rule for the bedside: a shallow tree on a few variables that approximates the clusters."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from numpy import ndarray

from harness.analysis.profiles.disclosure import LEAST_ROWS, decimals_for
from harness.core.labels import NOISE, cluster_sizes
from harness.core.seeds import derive_seed, generator

MOST_VARIABLES = 4
DEPTH = 3
FOLDS = 5
# Of a wider table, the tree is offered the columns that differ most between the clusters.
OFFERED_COLUMNS = 50
# A split must lower the Gini impurity by this much to be worth remembering.
LEAST_GAIN = 0.01
# Columns decide a partition if they give these shares of all rows, and of each cluster, theirs.
DECIDES_ALL, DECIDES_EACH = 0.95, 0.9
DECIDING_ROWS = 3_000

# By column of the design: the values above the first limit and up to the second.
Limits = dict[int, tuple[float, float]]


@dataclass(frozen=True)
class Condition:
    """``variable`` is over ``above`` and at most ``up_to``, or is (not) one of ``levels``."""

    variable: str
    above: float | None = None
    up_to: float | None = None
    levels: tuple[str, ...] = ()
    negated: bool = False


@dataclass(frozen=True)
class Branch:
    """Rows that meet all the conditions go to ``cluster``, which may be noise."""

    conditions: tuple[Condition, ...]
    cluster: int


@dataclass(frozen=True)
class BedsideRule:
    """The scores are cross-validated, on the ``n_answered`` rows that have what the rule asks for.

    By cluster, ``sensitivity`` is the share of its rows that the rule finds, and ``precision``
    the share of those that it sends there which belong. NaN where there are none.
    """

    branches: tuple[Branch, ...]
    n_rows: int
    n_answered: int
    agreement: float
    sensitivity: tuple[float, ...]
    precision: tuple[float, ...]

    @property
    def variables(self) -> list[str]:
        return list(dict.fromkeys(c.variable for b in self.branches for c in b.conditions))


def bedside_rule(features: pd.DataFrame, labels: ndarray, seed: int) -> BedsideRule | None:
    """Each fold chooses its own variables and rounds its own limits, as the final rule does."""
    if labels.max() < 1 or len(labels) < FOLDS * LEAST_ROWS:
        return None
    design = _Design(features)
    folds = np.empty(len(labels), int)
    shuffled = generator(seed, "folds").permutation(len(labels))
    folds[shuffled[np.argsort(labels[shuffled], kind="stable")]] = np.arange(len(labels)) % FOLDS
    predicted = np.full(len(labels), np.nan)
    for fold in range(FOLDS):
        for limits, cluster in _grow(design, labels, folds != fold, seed):
            inside = folds == fold
            for j, (above, up_to) in limits.items():
                inside &= (design.values[:, j] > above) & (design.values[:, j] <= up_to)
            predicted[inside] = cluster
    answered = ~np.isnan(predicted)
    clusters = np.arange(labels.max() + 1)[:, None]
    belong, sent = labels[answered] == clusters, predicted[answered] == clusters
    with np.errstate(invalid="ignore"):
        found, right = ((belong & sent).sum(axis=1) / rows.sum(axis=1) for rows in (belong, sent))
    branches = (
        Branch(tuple(design.condition(j, *ends) for j, ends in limits.items()), cluster)
        for limits, cluster in _grow(design, labels, folds >= 0, seed)
    )
    return BedsideRule(
        tuple(sorted(branches, key=lambda branch: (branch.cluster == NOISE, branch.cluster))),
        len(labels),
        int(answered.sum()),
        float(np.sum(predicted == labels) / max(answered.sum(), 1)),
        tuple(found.tolist()),
        tuple(right.tolist()),
    )


def deciding_columns(features: pd.DataFrame, labels: ndarray, seed: int) -> tuple[str, ...]:
    """The one column, or else the two, from which alone a small tree reproduces a partition.

    Empty if there are none, or if the table has no others. Noise and stray rows are left out.
    """
    from sklearn.tree import DecisionTreeClassifier

    large = np.flatnonzero(cluster_sizes(labels) >= LEAST_ROWS)
    rows = np.flatnonzero(np.isin(labels, large))
    rows = rows[:: -(-len(rows) // DECIDING_ROWS) or 1]
    if len(large) < 2 or not (design := _Design(features.iloc[rows])).variables:
        return ()
    labels = labels[rows]
    tree = DecisionTreeClassifier(
        max_leaf_nodes=2 * len(large), random_state=derive_seed(seed, "tree")
    )
    offered = _offered(design.scores, labels)
    likeliest = design.by_importance(offered, tree.fit(design.scores[:, offered], labels))[:3]
    for count in range(1, min(3, features.shape[1])):
        for names in combinations(likeliest, count):
            scores = design.scores[:, design.columns_of(names)]
            right = pd.Series(tree.fit(scores, labels).predict(scores) == labels)
            if right.mean() >= DECIDES_ALL and right.groupby(labels).mean().min() >= DECIDES_EACH:
                return names
    return ()


class _Design:
    """Numbers as they are, ordered levels as ranks, and an indicator for each other level."""

    def __init__(self, features: pd.DataFrame) -> None:
        numeric = features.select_dtypes(exclude="category")
        blocks, self.variables = [numeric.to_numpy(float)], list(numeric)
        self.levels: dict[int, list[str]] = {}
        for name, column in features.select_dtypes("category").items():
            levels, codes = list(column.cat.categories), column.cat.codes.to_numpy()[:, None]
            ranked = column.cat.ordered or len(levels) == 2
            common = np.flatnonzero(column.value_counts(sort=False) >= LEAST_ROWS)
            blocks.append(np.where(codes < 0, np.nan, codes if ranked else codes == common))
            for own in [levels] if ranked else ([levels[code]] for code in common):
                self.levels[len(self.variables)] = own
                self.variables.append(name)
        self.values = np.hstack(blocks)
        self.filled = self.values
        if (gaps := np.isnan(self.values)).any():
            medians = pd.DataFrame(self.values).median().fillna(0).to_numpy()
            self.filled = np.where(gaps, medians, self.values)
        # The tree works in single precision, where an offset or a small unit would hide values.
        self.centre, self.spread = self.filled.mean(axis=0), self.filled.std(axis=0) + 1e-300
        self.scores = (self.filled - self.centre) / self.spread

    def columns_of(self, variables: Sequence[str]) -> ndarray:
        return np.flatnonzero(np.isin(self.variables, variables))

    def by_importance(self, columns: ndarray, tree: Any) -> list[str]:
        """The variables that a tree on ``columns`` uses, the most telling first."""
        shares = Counter[str]()
        for j, share in zip(columns, tree.feature_importances_, strict=True):
            shares[self.variables[j]] += share
        return [name for name, share in shares.most_common() if share > 0]

    def limit(self, j: int, threshold: float) -> float:
        """A threshold on the scores as a round number in the column's own unit."""
        column, exact = self.filled[:, j], threshold * self.spread[j] + self.centre[j]
        fine = int(decimals_for(np.array(min(self.spread[j], abs(exact) or np.inf))))
        for decimals in range(min(fine, 0), fine + 1):
            if np.array_equal(column, column.round(decimals)):  # Rounding down then moves no row.
                return round(float(np.floor(exact * 10.0**decimals)) / 10.0**decimals, decimals)
        return round(float(exact), fine)

    def condition(self, j: int, above: float, up_to: float) -> Condition:
        name, levels = self.variables[j], self.levels.get(j)
        if levels is None:
            low, high = (end if np.isfinite(end) else None for end in (above, up_to))
            return Condition(name, low, high)
        if len(levels) == 1:
            return Condition(name, levels=tuple(levels), negated=up_to < 1)
        within = (level for rank, level in enumerate(levels) if above < rank <= up_to)
        return Condition(name, levels=tuple(within))


def _grow(design: _Design, labels: ndarray, rows: ndarray, seed: int) -> list[tuple[Limits, int]]:
    from sklearn.tree import DecisionTreeClassifier

    scores, labels = design.scores[rows], labels[rows]
    columns = _offered(scores, labels)
    tree = DecisionTreeClassifier(
        max_depth=DEPTH,
        min_samples_leaf=LEAST_ROWS,
        min_impurity_decrease=LEAST_GAIN,
        random_state=derive_seed(seed, "tree"),
    )
    if not len(columns):
        return [({}, int(np.bincount(labels - NOISE).argmax()) + NOISE)]
    tree.fit(scores[:, columns], labels)
    if len(used := design.by_importance(columns, tree)) > MOST_VARIABLES:
        columns = design.columns_of(used[:MOST_VARIABLES])
        tree.fit(scores[:, columns], labels)
    return list(_leaves(design, tree, columns, 0, {}))


def _offered(scores: ndarray, labels: ndarray) -> ndarray:
    members = labels == np.unique(labels)[:, None]
    between = ((members @ scores) ** 2 / members.sum(axis=1)[:, None]).sum(axis=0)
    return np.sort(np.argsort(-between, kind="stable")[:OFFERED_COLUMNS])


def _leaves(
    design: _Design, fitted: Any, columns: ndarray, node: int, limits: Limits
) -> Iterator[tuple[Limits, int]]:
    """A split whose two sides go to one cluster is left out."""
    tree = fitted.tree_
    if tree.children_left[node] < 0:
        yield limits, int(fitted.classes_[tree.value[node].argmax()])
        return
    j = int(columns[tree.feature[node]])
    (above, up_to), cut = limits.get(j, (-np.inf, np.inf)), design.limit(j, tree.threshold[node])
    sides = (tree.children_left[node], (above, cut)), (tree.children_right[node], (cut, up_to))
    below = [
        leaf
        for child, ends in sides
        for leaf in _leaves(design, fitted, columns, child, limits | {j: ends})
    ]
    yield from below if len({cluster for _, cluster in below}) > 1 else [(limits, below[0][1])]
