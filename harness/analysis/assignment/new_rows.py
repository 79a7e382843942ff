"""Apply a saved model to new rows, and judge whether its clusters replicate there."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from harness.algorithms.fitting import many_small_fits
from harness.analysis.assignment.assignments import Assignments, spread
from harness.analysis.assignment.replication import Replication, cluster_means, replicate
from harness.analysis.assignment.saved import SavedModel
from harness.analysis.clustering import cluster
from harness.cohorts.tables import category_key
from harness.core.cohort import Cohort
from harness.core.errors import HarnessError
from harness.core.flag import Flag
from harness.core.labels import NOISE, encode
from harness.core.method import Method
from harness.core.protocol import Protocol
from harness.geometry.points import Points
from harness.metrics.blocked import blocked_separation
from harness.preparation.prepared import prepare, usable

# With fewer rows than this, shares and a fresh clustering say nothing about replication.
COHORT_ROWS = 30
STRAY_SHARE = 0.05


@dataclass(frozen=True, eq=False)
class Assigned:
    """``table`` is ``assignments.csv``. ``note`` says why a part of ``replication`` is absent."""

    labels: np.ndarray
    table: pd.DataFrame
    replication: Replication | None
    note: str
    flags: tuple[Flag, ...]


def assign_cohort(saved: SavedModel, cohort: Cohort, method: Method | None, seed: int) -> Assigned:
    """``method`` makes the fresh clustering that the assignments are compared with."""
    features, flags = _spelled_as_trained(cohort.features, saved.model.recipe.levels)
    flags = [*cohort.flags, *flags]
    with many_small_fits():
        rows = _assignments(saved, features, seed)
        # A few wild rows would each take a cluster of the fresh clustering; many are a finding.
        few = rows.unfamiliar.sum() <= STRAY_SHARE * rows.used.sum()
        compared = rows.used & ~rows.unfamiliar if few else rows.used
        table, features = rows.table(cohort), features[compared]
        if len(features) < COHORT_ROWS or len(saved.sizes) < 2:
            note = f"Replication needs two clusters and at least {COHORT_ROWS} measured rows."
            return Assigned(rows.labels, table, None, note, tuple(flags))
        fresh, note = _fresh_labels(saved, features, method, seed)
    labels = rows.labels[compared]
    replication = replicate(
        np.array(saved.sizes) / saved.n_rows,
        pd.DataFrame(saved.profiles, dtype=float),
        cluster_means(features, labels, saved.model),
        labels,
        fresh,
    )
    return Assigned(rows.labels, table, replication, note, tuple(flags))


def _spelled_as_trained(
    features: pd.DataFrame, levels: dict[str, list[str]]
) -> tuple[pd.DataFrame, list[Flag]]:
    """`male` becomes the model's `Male`. A category that the model never met is flagged."""
    features, flags = features.copy(), []
    for name, known in levels.items():
        spelling = {category_key(level): level for level in known}
        column = features[name].cat.rename_categories(
            lambda level, spelling=spelling: spelling.get(category_key(level), level)
        )
        features[name] = column
        if unseen := [level for level in column.cat.categories if level not in known]:
            message = f"Rows with a category of '{name}' that the model never met are unassigned."
            flags.append(Flag("unseen_category", message, f"See {', '.join(unseen[:5])}."))
    return features, flags


def _assignments(saved: SavedModel, features: pd.DataFrame, seed: int) -> Assignments:
    model, used = saved.model, usable(features, saved.model.recipe.settings)
    if not used.any():
        nothing = np.full(len(used), np.nan)
        return Assignments(np.full(len(used), NOISE), used, used, nothing, nothing, None)
    points = Points.checked(model.recipe.apply(features[used]), model.recipe.metric)
    placed = model.place(points.X)
    strange = model.unfamiliar(points.X, placed)
    for name, known in model.recipe.levels.items():
        strange |= (features[name].notna() & ~features[name].isin(known)).to_numpy()[used]
    labels = np.where(strange, NOISE, placed.labels)
    shares = placed.memberships
    confidence = saved.loyalty[placed.nearest] if shares is None else shares.max(axis=1)
    return Assignments(
        spread(labels, used, NOISE),
        used,
        spread(strange, used, False),
        spread(blocked_separation(points, encode(labels), seed)[0].widths, used),
        spread(np.where(labels == NOISE, np.nan, confidence), used),
        None if shares is None else spread(np.where(strange[:, None], np.nan, shares), used),
    )


def _fresh_labels(
    saved: SavedModel, features: pd.DataFrame, method: Method | None, seed: int
) -> tuple[np.ndarray | None, str]:
    lead = "There is no fresh clustering to compare with:"
    if method is None:
        return None, f"{lead} {saved.algorithm} is not built in; pass its --config-dir."
    try:
        prepared = prepare(features, saved.model.recipe.settings)
        labels = cluster(prepared, method, Protocol(), seed).labels
    except HarnessError as error:
        return None, f"{lead} {error}"
    return spread(labels, prepared.used, NOISE), ""
