"""Frozen preparation and clusters: all that is needed to label a new row."""

from dataclasses import dataclass, replace

import numpy as np
from numpy import ndarray
from numpy.typing import ArrayLike

from harness.algorithms.rules import Rule, rule_of
from harness.algorithms.traits import traits_of
from harness.core.labels import NOISE, number_by_size
from harness.core.partition import Partition
from harness.geometry.points import MATRIX_ROWS, Points
from harness.preparation import Recipe
from harness.preparation.ties import first_copies

# A row is unlike any seen beyond this multiple of the 99th percentile of the training rows'
# distances to their nearest neighbours.
REACH = 2.0


@dataclass(frozen=True, eq=False)
class Placement:
    """Where prepared rows fall. ``nearest`` indexes the model's rows."""

    labels: ndarray
    memberships: ndarray | None
    nearest: ndarray
    remote: ndarray

    def take(self, rows: ndarray) -> "Placement":
        shares = None if self.memberships is None else self.memberships[rows]
        return Placement(self.labels[rows], shares, self.nearest[rows], self.remote[rows])


@dataclass(frozen=True, eq=False)
class Model:
    """``rows`` are the prepared training rows, or the sample of them that was searched.

    ``remote_rows`` are training rows out of their reach, kept so that they count as seen.
    ``row_labels`` use the rule's own numbers, and ``numbering`` turns those into the final ones.
    """

    recipe: Recipe
    rule: Rule
    rows: ndarray
    row_labels: ndarray
    reach: float
    makes_noise: bool
    numbering: ndarray
    remote_rows: ndarray

    @classmethod
    def learn(
        cls,
        recipe: Recipe,
        points: Points,
        sample: Points,
        partition: Partition,
        strays: ArrayLike = (),
    ) -> tuple["Model", Placement]:
        """The model for a partition of ``sample``, and its placement of all of ``points``.

        The clusters numbered in ``strays`` become noise.
        """
        if len(sample) <= MATRIX_ROWS:
            lengths = sample.neighbours(1)[1]
        else:
            lengths = sample.nearest_to(sample.sample(MATRIX_ROWS, 0).X, 2)[1][:, 1]
        spacing = np.quantile(lengths, 0.99) or sample.sample(1000, 0).distance_quantile(0.0)
        noisy = traits_of(partition.estimator).makes_noise or partition.noise_fraction > 0
        rule = rule_of(partition, sample)
        numbering = np.arange(rule.n_outputs or partition.n_clusters)
        # A graph or a tree may part rows that are identical; a rule with outputs cannot.
        labels = partition.labels if rule.n_outputs else partition.labels[first_copies(sample.X)]
        model = cls(
            recipe, rule, sample.X, labels, REACH * float(spacing), noisy, numbering,
            remote_rows=sample.X[:0],
        )  # fmt: skip
        placed = model.place(points, np.arange(len(points)) if sample is points else None)
        kept = np.where(np.isin(placed.labels, strays), NOISE, placed.labels)
        labels, order = number_by_size(kept)
        numbering = np.full(len(numbering), NOISE)
        numbering[order] = np.arange(len(order))
        shares = None if placed.memberships is None else placed.memberships[:, order]
        model = replace(model, numbering=numbering, remote_rows=points.X[placed.remote])
        return model, replace(placed, labels=labels, memberships=shares)

    @property
    def n_clusters(self) -> int:
        return int(self.numbering.max(initial=NOISE)) + 1

    def place(self, points: Points, same_as: ndarray | None = None) -> Placement:
        """Label prepared rows. ``same_as`` spares the search when they are the model's own."""
        X = points.X
        if same_as is None:
            found = Points(self.rows, self.recipe.metric).nearest_to(X)
            nearest, lengths = found[0][:, 0], found[1][:, 0]
        else:
            nearest, lengths = same_as, np.zeros(len(X))
        labels, shares = self.rule.apply(points, self.row_labels[nearest])
        # A training row keeps its label even where it is tied between two centres.
        labels = np.where(lengths <= 1e-9 * self.reach, self.row_labels[nearest], labels)
        remote = lengths > self.reach
        if self.makes_noise:
            labels[remote] = NOISE
        if shares is not None:
            shares = shares[:, np.argsort(self.numbering, kind="stable")[-self.n_clusters :]]
        return Placement(np.append(self.numbering, NOISE)[labels], shares, nearest, remote)

    def unfamiliar(self, X: ndarray, placed: Placement) -> ndarray:
        """Which rows are out of reach of every training row."""
        strange = placed.remote.copy()
        if len(self.remote_rows) and strange.any():
            lengths = Points(self.remote_rows, self.recipe.metric).nearest_to(X[strange])[1]
            strange[strange] = lengths[:, 0] > self.reach
        return strange
