"""Each cluster against cluster 0, crude and adjusted, and a treatment within each cluster."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy import ndarray

from harness.analysis.outcomes.regression import MOST_TERMS, Fit, Measure, Response, Unfit, fit
from harness.analysis.profiles.disclosure import LEAST_ROWS

# On each side of a ratio.
LEAST_EVENTS_COMPARED = 3


@dataclass(frozen=True)
class Estimate:
    """A ratio, or a difference of means, with its 95% interval; else ``undefined`` has the reason.

    It is of ``cluster`` against cluster 0 or, with ``arm``, of that arm within the cluster.
    """

    cluster: int
    n: int
    arm: str | None = None
    ratio: float | None = None
    low: float | None = None
    high: float | None = None
    p_value: float | None = None
    undefined: str | None = None


@dataclass(frozen=True)
class Regression:
    """One model on ``n`` rows. ``p_value`` is the likelihood-ratio test of what it adds.

    ``concordance`` is without and with the clusters. ``undefined`` says why there is no test.
    """

    n: int
    estimates: tuple[Estimate, ...]
    p_value: float | None = None
    undefined: str | None = None
    concordance: tuple[float, ...] = ()
    proportional_hazards_p_value: float | None = None


@dataclass(frozen=True)
class Effects:
    """``level`` is the answer whose odds are compared, and ``reference_arm`` the treatment's."""

    measure: Measure
    level: str | None
    crude: Regression
    covariates: tuple[str, ...] = ()
    adjusted: Regression | None = None
    treatment: str | None = None
    reference_arm: str | None = None
    by_treatment: Regression | None = None


def effects(
    response: Response,
    level: str | None,
    labels: ndarray,
    rows: ndarray,
    covariates: pd.DataFrame | None,
    treatment: pd.Series | None,
) -> Effects:
    """``rows`` have a cluster and a known outcome. Each model takes those that it can use."""
    rows = rows[np.argsort(response.values[rows], kind="stable")]
    clusters = np.unique(labels[rows]).tolist()
    crude = _by_cluster(response.of(rows), labels[rows], clusters, None)
    found = Effects(response.measure, level, crude)
    known = pd.DataFrame(index=range(len(labels))) if covariates is None else covariates
    rows = rows[known.notna().all(axis=1).to_numpy()[rows]]
    if known.shape[1]:
        adjusted = _by_cluster(response.of(rows), labels[rows], clusters, known.iloc[rows])
        found = replace(found, covariates=tuple(known), adjusted=adjusted)
    if treatment is None:
        return found
    rows = rows[treatment.notna().to_numpy()[rows]]
    arms = treatment.iloc[rows]
    # A name that few rows have is close to those rows' own values.
    names = [
        str(arm) if n >= LEAST_ROWS else f"rare arm {place + 1}"
        for place, (arm, n) in enumerate(treatment.value_counts(sort=False).items())
    ]
    within = _by_treatment(
        response.of(rows), labels[rows], clusters, known.iloc[rows], arms.cat.codes, names
    )
    return replace(
        found, treatment=str(treatment.name), reference_arm=names[0], by_treatment=within
    )


def _by_cluster(
    response: Response, labels: ndarray, clusters: list[int], covariates: pd.DataFrame | None
) -> Regression:
    others = [cluster for cluster in clusters if cluster]
    blank = [Estimate(cluster, int(np.sum(labels == cluster))) for cluster in others]
    try:
        base = _terms(covariates, len(labels))
        full = fit(response, np.column_stack([labels[:, None] == others, base]))
    except Unfit as reason:
        return _unfit(len(labels), blank, reason)
    reference = {"the reference": response.of(labels == 0)}
    estimates = (
        _estimate(own, full, j, reference | {"it": response.of(labels == own.cluster)})
        for j, own in enumerate(blank)
    )
    proportional = full.proportional_hazards(slice(len(others)))
    found = Regression(len(labels), tuple(estimates), proportional_hazards_p_value=proportional)
    if covariates is None:
        return found
    try:
        alone = fit(response, base)
        concordance = alone.concordance(), full.concordance()
        return replace(found, p_value=full.against(alone), concordance=concordance)
    except Unfit as reason:
        return replace(found, undefined=str(reason))


def _by_treatment(
    response: Response,
    labels: ndarray,
    clusters: list[int],
    covariates: pd.DataFrame,
    codes: pd.Series,
    arms: list[str],
) -> Regression:
    """One model, in which only the treatment's effect is each cluster's own."""
    arm = codes.to_numpy()
    pairs = [(cluster, code) for cluster in clusters for code in range(1, len(arms))]
    cells = [(labels == cluster) & (arm == code) for cluster, code in pairs]
    blank = [
        Estimate(cluster, int(np.sum(labels == cluster)), arms[code]) for cluster, code in pairs
    ]
    try:
        base = np.column_stack([labels[:, None] == clusters[1:], _terms(covariates, len(labels))])
        full = fit(response, np.column_stack([*cells, base]))
    except Unfit as reason:
        return _unfit(len(labels), blank, reason)
    estimates = []
    for j, own in enumerate(blank):
        untreated = response.of((labels == own.cluster) & (arm == 0))
        sides = {f"arm '{arms[0]}'": untreated, f"arm '{own.arm}'": response.of(cells[j])}
        estimates.append(_estimate(own, full, j, sides))
    found = Regression(len(labels), tuple(estimates))
    try:
        common = fit(response, np.column_stack([arm[:, None] == range(1, len(arms)), base]))
        if len(full.kept) == len(common.kept):
            raise Unfit("fewer than two clusters have rows in two arms")
        return replace(found, p_value=full.against(common))
    except Unfit as reason:
        return replace(found, undefined=str(reason))


def _terms(covariates: pd.DataFrame | None, n: int) -> ndarray:
    """Numbers standardised, and a column for each category but the first."""
    columns = [] if covariates is None else [column for _, column in covariates.items()]
    if sum(c.nunique() if c.dtype == "category" else 1 for c in columns) > MOST_TERMS:
        raise Unfit(f"the covariates have over {MOST_TERMS} terms")
    blocks = [np.empty((n, 0))]
    for column in columns:
        if column.dtype == "category":
            codes = column.cat.codes.to_numpy()
            blocks.append(codes[:, None] == np.unique(codes)[1:])
        elif column.nunique() > 1:
            blocks.append(((column - column.mean()) / column.std()).to_numpy(float))
    return np.column_stack(blocks)


def _estimate(blank: Estimate, full: Fit, column: int, sides: dict[str, Response]) -> Estimate:
    for name, side in sides.items():
        if len(side.values) < LEAST_ROWS:
            return replace(blank, undefined=f"{name} has too few rows")
        if side.n_informative < LEAST_EVENTS_COMPARED:
            rarer = "events" if side.measure == "hazard ratio" else "events or non-events"
            return replace(blank, undefined=f"{name} has too few {rarer}")
    if full.confounded[column]:
        return replace(blank, undefined="it cannot be told apart from the covariates")
    if full.separated[column]:
        return replace(blank, undefined="separation, so that the ratio has no finite estimate")
    ratio, low, high, p_value = full.estimates[column].tolist()
    return replace(blank, ratio=ratio, low=low, high=high, p_value=p_value)


def _unfit(n: int, blank: Sequence[Estimate], reason: Unfit) -> Regression:
    estimates = tuple(replace(estimate, undefined=str(reason)) for estimate in blank)
    return Regression(n, estimates, undefined=str(reason))
