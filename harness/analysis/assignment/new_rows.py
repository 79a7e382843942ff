"""Apply a saved model to new rows, and judge whether its clusters replicate there."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy import ndarray

from harness.algorithms.fitting import many_small_fits, restored_rule
from harness.analysis.assignment.assignments import Assignments, spread
from harness.analysis.assignment.placing import place_rows
from harness.analysis.assignment.replication import Replication, replicate
from harness.analysis.assignment.saved import SavedModel
from harness.analysis.assignment.separation import separation_p_values
from harness.analysis.assignment.units import check_units, out_of_scale
from harness.analysis.clustering import cluster
from harness.analysis.outcomes.compare import compare_outcomes
from harness.analysis.outcomes.comparisons import Comparison
from harness.cohorts.tables import category_key
from harness.cohorts.tables.names import Finder, as_list
from harness.core.cohort import Cohort
from harness.core.errors import HarnessError
from harness.core.flag import Flag
from harness.core.labels import NOISE, encode
from harness.core.method import GIVEN, Method
from harness.core.protocol import Protocol
from harness.geometry.points import Points
from harness.metrics.blocked import blocked_separation
from harness.preparation.order import content_order
from harness.preparation.prepared import prepare, usable

# With fewer rows than this, shares and a fresh clustering say nothing about replication.
COHORT_ROWS = 30
STRAY_SHARE = 0.05
# Those left undecided lie on borders, so without many of them any clusters would look clear.
UNDECIDED_SHARE = 0.25


@dataclass(frozen=True, eq=False, repr=False)
class Assigned:
    """``table`` is ``assignments.csv``. ``note`` says why a part of ``replication`` is absent."""

    name: str
    trained: SavedModel
    labels: ndarray
    table: pd.DataFrame
    replication: Replication | None
    note: str
    outcomes: dict[str, Comparison]
    flags: tuple[Flag, ...]

    def __repr__(self) -> str:
        counts = self.table["status"].value_counts().to_dict()
        return (
            f"Assigned({counts}, {self.replication.summary if self.replication else self.note!r})"
        )

    def label(self, column: str) -> str:
        return self.trained.column_labels.get(column, column)


def assign_cohort(
    saved: SavedModel,
    cohort: Cohort,
    method: Method | None,
    seed: int,
    same_units: Collection[str] | str | None = None,
) -> Assigned:
    """``method`` makes the fresh clustering. ``same_units`` are columns not to be doubted."""
    if method is not None:
        model = saved.model
        trained = Points(model.rows, model.recipe.metric)
        rule = restored_rule(model.rule, method.estimator, saved.params, trained, model.row_labels)
        saved = replace(saved, model=replace(model, rule=rule))
    finder = Finder(list(saved.kinds))
    confirmed = [finder.find(name, "same_units") for name in as_list(same_units)]
    features, unseen, flags = _spelled_as_trained(cohort.features, saved.examples.categories)
    values = saved.examples.coded(features)
    flags = [*cohort.flags, *flags, *check_units(saved.examples, values, confirmed)]
    if blank := [f"'{name}'" for name in features.columns[features.isna().all()]]:
        message = f"No new row has a value of {', '.join(blank[:5])}{', ...' * (len(blank) > 5)}."
        flags.append(Flag("unmeasured_column", message))
    strange = unseen | out_of_scale(saved.examples, values, confirmed)
    with many_small_fits():
        rows, points = _assignments(saved, features, values, strange, seed)
        replication, note = _replication(saved, features, rows, points, method, seed)
    outcomes = compare_outcomes(cohort, rows.labels, rows.placed, seed)
    return Assigned(
        cohort.name, saved, rows.labels, rows.table(cohort), replication, note, outcomes,
        tuple(flags),
    )  # fmt: skip


def _spelled_as_trained(
    features: pd.DataFrame, levels: dict[str, list[str]]
) -> tuple[pd.DataFrame, ndarray, list[Flag]]:
    """`male` becomes the model's `Male`. Rows with a category that it never met are marked."""
    features, unseen, flags = features.copy(), np.zeros(len(features), bool), []
    for name, known in levels.items():
        spelling = {category_key(level): level for level in known}
        features[name] = column = features[name].cat.rename_categories(
            lambda level, spelling=spelling: spelling.get(category_key(level), level)
        )
        if (new := column.notna() & ~column.isin(known)).any():
            message = f"Rows with a category of '{name}' that the model never met are unassigned."
            named = ", ".join(column[new].unique()[:5])
            flags.append(Flag("unseen_category", message, f"See {named}."))
            unseen |= new.to_numpy()
    return features, unseen, flags


def _assignments(
    saved: SavedModel, features: pd.DataFrame, values: ndarray, strange: ndarray, seed: int
) -> tuple[Assignments, Points | None]:
    used = usable(features, saved.model.recipe.settings)
    if not used.any():
        nothing = np.full(len(used), np.nan)
        return Assignments(np.full(len(used), NOISE), used, used, nothing, nothing, None), None
    points, placed = place_rows(saved, features[used], values[used])
    strange, shares = strange[used] | placed.unfamiliar, placed.memberships
    undecided = placed.undecided & ~strange
    labels = np.where(strange | undecided, NOISE, placed.labels)
    rows = Assignments(
        spread(labels, used, NOISE),
        used,
        spread(strange, used, False),
        spread(blocked_separation(points, encode(labels), seed)[0].widths, used),
        spread(np.where(strange | (placed.labels == NOISE), np.nan, placed.confidence), used),
        None if shares is None else spread(np.where(strange[:, None], np.nan, shares), used),
        spread(undecided, used, False),
    )
    return rows, points


def _replication(
    saved: SavedModel,
    features: pd.DataFrame,
    rows: Assignments,
    points: Points | None,
    method: Method | None,
    seed: int,
) -> tuple[Replication | None, str]:
    # A few wild rows would each take a cluster of the fresh clustering; many are a finding.
    few = rows.unfamiliar.sum() <= STRAY_SHARE * rows.used.sum()
    compared = rows.used & ~rows.unfamiliar if few else rows.used
    if points is None or compared.sum() < COHORT_ROWS or len(saved.sizes) < 2:
        return None, f"Replication needs two clusters and at least {COHORT_ROWS} measured rows."
    if np.sum(rows.undecided) > UNDECIDED_SHARE * compared.sum():
        return None, "Replication is not judged, since too many rows depend on missing values."
    fresh, note = _fresh_labels(saved, features[compared], method, seed)
    ordered = np.flatnonzero(compared[rows.used])[content_order(features[compared])]
    separation = separation_p_values(saved.model, points.take(ordered), seed)
    decided = compared & np.logical_not(rows.undecided)
    fresh = None if fresh is None else fresh[decided[compared]]
    return replicate(saved, features[decided], rows.labels[decided], fresh, separation), note


def _fresh_labels(
    saved: SavedModel, features: pd.DataFrame, method: Method | None, seed: int
) -> tuple[ndarray | None, str]:
    lead = "There is no fresh clustering to compare with:"
    if saved.algorithm == GIVEN:
        return None, f"{lead} the training labels were made elsewhere."
    if method is None:
        return None, f"{lead} {saved.algorithm} is not built in; pass its --config-dir."
    try:
        prepared = prepare(features.dropna(axis=1, how="all"), saved.model.recipe.settings)
        labels = cluster(prepared, method, Protocol(), seed).labels
    except HarnessError as error:
        return None, f"{lead} {error}"
    return spread(labels, prepared.used, NOISE), ""
