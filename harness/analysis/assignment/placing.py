"""Place new rows. One with gaps is placed once for each of several likely completions."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy import ndarray

from harness.analysis.assignment.saved import SavedModel, fingerprints
from harness.core.labels import NOISE
from harness.geometry.points import Points

# The share of a row's completions that must fall in one cluster.
AGREEMENT = 0.9
ROWS_AT_ONCE = 2_000
CELLS_AT_ONCE = 200_000


@dataclass(frozen=True, eq=False)
class Placed:
    """``undecided`` rows have a cluster that depends on what was not measured."""

    labels: ndarray
    unfamiliar: ndarray
    undecided: ndarray
    confidence: ndarray
    memberships: ndarray | None


def place_rows(saved: SavedModel, features: pd.DataFrame, values: ndarray) -> tuple[Points, Placed]:
    """The prepared rows, and where they fall. ``values`` are the features as examples code them."""
    points, placed = _place(saved, features)
    with_gaps = np.flatnonzero(features.isna().any(axis=1))
    # A training row keeps the cluster that it helped to make, whatever its confidence.
    trained = np.isin(fingerprints(points.X[with_gaps]), saved.seen)
    step = max(1, min(ROWS_AT_ONCE, CELLS_AT_ONCE // values.shape[1]))
    for start in range(0, len(with_gaps), step):
        part = slice(start, start + step)
        _decide(saved, values, with_gaps[part], trained[part], placed)
    return points, placed


def _place(saved: SavedModel, features: pd.DataFrame) -> tuple[Points, Placed]:
    model = saved.model
    points = model.recipe.points(features)
    placed = model.place(points)
    shares = placed.memberships
    confidence = saved.stayed_share[placed.nearest] if shares is None else shares.max(axis=1)
    unfamiliar = model.unfamiliar(points.X, placed)
    return points, Placed(placed.labels, unfamiliar, np.zeros_like(unfamiliar), confidence, shares)


def _decide(
    saved: SavedModel, values: ndarray, rows: ndarray, trained: ndarray, placed: Placed
) -> None:
    """Rewrite ``placed`` at ``rows``. Gaps take the values of similar training rows in turn."""
    examples, own = saved.examples, values[rows]
    donors = examples.donors(own)
    completed = np.where(np.isnan(own[:, None]), examples.values[donors], own[:, None])
    tried = _place(saved, examples.frame(completed.reshape(donors.size, -1)))[1]
    labels, familiar = tried.labels.reshape(donors.shape), ~tried.unfamiliar.reshape(donors.shape)
    support = np.sum((labels[:, :, None] == labels[:, None]) & familiar[:, None], axis=2)
    likeliest = np.take_along_axis(labels, support.argmax(axis=1)[:, None], axis=1)[:, 0]
    placed.labels[rows] = chosen = np.where(trained, placed.labels[rows], likeliest)
    weights = familiar / np.maximum(familiar.sum(axis=1, keepdims=True), 1)
    agreeing = weights * (labels == chosen[:, None])
    placed.unfamiliar[rows] = ~trained & (familiar.mean(axis=1) < 0.5)
    placed.undecided[rows] = ~trained & (agreeing.sum(axis=1) < AGREEMENT - 1e-9)
    if placed.memberships is None or tried.memberships is None:
        each = np.where(agreeing > 0, tried.confidence.reshape(donors.shape), 0.0)
        placed.confidence[rows] = np.sum(agreeing * each, axis=1).round(12)
    else:
        shares = np.einsum("ij,ijc->ic", weights, tried.memberships.reshape(*donors.shape, -1))
        placed.memberships[rows] = np.where(trained[:, None], placed.memberships[rows], shares)
        placed.confidence[rows] = shares[np.arange(len(rows)), np.maximum(chosen, NOISE + 1)]
