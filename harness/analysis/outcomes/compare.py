"""All of a cohort's outcomes across its clusters."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from numpy import ndarray

from harness.analysis.outcomes.comparisons import (
    Comparison,
    compare,
    has_levels,
    holm,
    with_known_values,
)
from harness.analysis.outcomes.effects import effects
from harness.analysis.outcomes.regression import Response
from harness.analysis.outcomes.survival import compare_survival
from harness.analysis.profiles.disclosure import LEAST_ROWS, MOST_CLUSTERS, Groups
from harness.core.cohort import Cohort
from harness.core.labels import NOISE
from harness.core.text import counted

SURVIVAL = "survival"


def compare_outcomes(
    cohort: Cohort, labels: ndarray, used: ndarray, seed: int
) -> dict[str, Comparison]:
    """By column, with survival under "survival". A ``used`` row labelled −1 is noise."""

    def study(
        test: Callable[[Groups], Comparison],
        known: ndarray,
        response: Response | None,
        level: str | None = None,
    ) -> Comparison:
        everyone = {c: np.flatnonzero(labels == c) for c in range(labels.max() + 1)[:MOST_CLUSTERS]}
        clusters = with_known_values(everyone, known)
        found = replace(test(clusters), left_out=tuple(_left_out(labels, used, everyone, clusters)))
        if found.p_value is None:
            return found
        large = {cluster: rows for cluster, rows in clusters.items() if len(rows) >= LEAST_ROWS}
        if len(large) < len(clusters):
            found = replace(found, p_without_small=test(large).p_value)
        if response is None:
            return found
        rows = np.concatenate(list(clusters.values()))
        modelled = effects(response, level, labels, rows, cohort.covariates, cohort.treatment)
        return replace(found, effects=modelled)

    outcomes = {
        str(name): study(
            partial(compare, column, seed=seed), column.notna().to_numpy(), *_response(column)
        )
        for name, column in (() if cohort.outcomes is None else cohort.outcomes.items())
    }
    if survival := cohort.survival:
        if SURVIVAL in outcomes:
            outcomes[f"{SURVIVAL} (column)"] = outcomes.pop(SURVIVAL)
        time, event = survival.time.to_numpy(float), survival.event.to_numpy(float)
        response = Response("hazard ratio", time, event == 1)
        outcomes[SURVIVAL] = study(
            partial(compare_survival, survival), ~np.isnan(time + event), response
        )
    return holm(outcomes)


def labelled(outcomes: dict[str, Comparison], label: Callable[[str], str]) -> dict[str, Comparison]:
    """With each column's label for its name, unless two outcomes would then share one."""
    renamed = {}
    for name, found in outcomes.items():
        if own := found.effects:
            covariates = tuple(map(label, own.covariates))
            own = replace(
                own, covariates=covariates, treatment=own.treatment and label(own.treatment)
            )
        renamed[name if name == SURVIVAL else label(name)] = replace(found, effects=own)
    return renamed if len(renamed) == len(outcomes) else outcomes


def _response(column: pd.Series) -> tuple[Response | None, str | None]:
    """Of two levels the second is the event, as in R. More levels have no one ratio."""
    everyone = np.ones(len(column), bool)
    if not has_levels(column):
        return Response("mean difference", column.to_numpy(float), everyone), None
    levels = column.astype("category").cat.remove_unused_categories()
    if len(levels.cat.categories) != 2:
        return None, None
    second, level = (levels.cat.codes == 1).to_numpy(float), levels.cat.categories[1]
    name = f"{level:g}" if isinstance(level, float) else str(level)
    return Response("odds ratio", second, everyone), name if second.sum() >= LEAST_ROWS else None


def _left_out(labels: ndarray, used: ndarray, everyone: Groups, tested: Groups) -> Iterator[str]:
    for cluster, rows in everyone.items():
        if len(rows) and cluster not in tested:
            yield f"cluster {cluster} (no known value)"
    counts = {
        "without a value": sum(len(everyone[c]) - len(rows) for c, rows in tested.items()),
        "of noise": np.sum((labels == NOISE) & used),
        "left unassigned": np.sum(~used),
        f"outside the {MOST_CLUSTERS} largest clusters": np.sum(labels >= MOST_CLUSTERS),
    }
    yield from (f"{counted(int(n), 'row')} {why}" for why, n in counts.items() if n)
