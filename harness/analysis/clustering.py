"""From prepared features to the final partition. Truth and outcomes cannot reach this module."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy import ndarray

from harness.algorithms.fitting import configured
from harness.algorithms.rules import rule_of
from harness.algorithms.traits import traits_of
from harness.analysis.assignment.assignments import spread
from harness.analysis.assignment.model import Model, Placement
from harness.core.flag import Flag
from harness.core.labels import NOISE, number_by_size
from harness.core.method import Method, Range
from harness.core.partition import Partition
from harness.core.protocol import Protocol
from harness.geometry.points import Points
from harness.preparation import Prepared
from harness.search.borders import Borders, stray_clusters
from harness.search.choice import answers, choose
from harness.search.defects import defect
from harness.search.score import Score, score
from harness.search.space import bounds
from harness.search.tuning import Search, Trial, fit_with, tune


@dataclass(frozen=True, eq=False)
class Clustering:
    """``sample`` is the prepared rows ``sample_rows``, on which the search ran: usually all.

    ``estimator`` is unfitted and set to ``params``; ``fitted`` is its fitted twin. Both are None
    if no trial was valid. ``others`` are auto's other answers, with labels for every input row.
    """

    algorithm: str
    params: dict[str, Any]
    estimator: Any
    fitted: Any
    search: Search | None
    sample: Points
    sample_rows: ndarray
    model: Model
    placed: Placement
    score: Score
    flags: tuple[Flag, ...]
    others: tuple[tuple[Trial, ndarray], ...] = ()

    @property
    def labels(self) -> ndarray:
        return self.placed.labels

    @property
    def borders(self) -> Borders:
        return self.score.borders


def cluster(prepared: Prepared, method: Method, protocol: Protocol, seed: int) -> Clustering:
    if method.labels is not None:
        return _given(prepared, method, protocol, seed)
    points, is_auto = prepared.ordered, bool(method.candidates) and method.objective == "score"
    drops_strays = is_auto and "n_clusters" not in method.fixed
    limit = traits_of(method.estimator).rows_to_fit(len(points), protocol.max_rows, method.space)
    sample, rows = points.sample(limit, seed), points.sample_rows(limit, seed)
    search = None
    if method.space or method.candidates:
        search = (choose if is_auto else tune)(sample, method, seed)
    chosen: dict[str, Any] = {}
    flags: list[Flag] = []
    if search is None:
        partition = fit_with(method, chosen, sample, seed)
    elif search.ranked:
        best = search.ranked[0]
        assert best.partition is not None
        method, chosen, partition = best.method, best.params, best.partition
        flags += _range_flags(method, chosen, sample)
    else:
        partition = Partition(np.zeros(len(sample), np.int64))
        flags.append(search.no_valid_trial())

    refitted = sample is not points and traits_of(partition.estimator).linear_time
    if refitted:
        whole = fit_with(method, chosen, points, seed)
        partition = Partition(whole.labels[rows], whole.estimator)
    strays = (
        stray_clusters(sample, partition.labels) if drops_strays and partition.estimator else ()
    )
    model, placed = Model.learn(prepared.recipe, points, sample, partition, strays)
    if sample is not points:
        flags.append(_sample_flag(len(sample), len(points), refitted, model.rule.description))
    params, estimator = {**method.fixed, **chosen}, None
    if partition.estimator is not None:
        estimator = configured(method.estimator, params)
        flags += filter(None, [defect(Partition(placed.labels, partition.estimator))])
    # On the same rows for every algorithm, since the score depends on their number.
    common = points.sample_rows(protocol.max_rows, seed)
    judged = score(points.sample(protocol.max_rows, seed), placed.labels[common])
    as_input = np.argsort(prepared.order)
    others = tuple(
        (
            trial,
            spread(
                _labels_of(trial, points, sample, placed.nearest)[as_input], prepared.used, NOISE
            ),
        )
        for trial in (answers(sample, search)[1:] if is_auto and search else ())
    )
    return Clustering(
        method.name, params, estimator, partition.estimator, search, sample, prepared.order[rows],
        model, placed.take(as_input), judged, tuple(flags), others,
    )  # fmt: skip


def _labels_of(trial: Trial, points: Points, sample: Points, nearest: ndarray) -> ndarray:
    """A trial's labels for all rows, without fitting it again."""
    assert trial.partition is not None
    labels = trial.partition.labels
    if sample is not points:
        labels = rule_of(trial.partition, sample).apply(points, labels[nearest])[0]
    return number_by_size(labels)[0]


def _given(prepared: Prepared, method: Method, protocol: Protocol, seed: int) -> Clustering:
    """Ready-made labels, judged as any partition is and never changed."""
    points, labels = prepared.points, number_by_size(method.labels[prepared.used])[0]
    sample, rows = prepared.sample(protocol.max_rows, seed)
    model, placed = Model.learn(prepared.recipe, points, sample, Partition(labels[rows]))
    model = replace(model, numbering=np.arange(labels.max() + 1))
    return Clustering(
        method.name, dict(method.fixed), None, None, None, sample, rows, model,
        replace(placed, labels=labels), score(sample, labels[rows]),
        tuple(filter(None, [defect(Partition(labels))])),
    )  # fmt: skip


def _range_flags(method: Method, chosen: dict[str, Any], sample: Points) -> Iterator[Flag]:
    if not isinstance(searched := method.space.get("n_clusters"), Range):
        return
    low, high = bounds(searched, sample)
    if low < high == chosen["n_clusters"]:
        setting = "high" if high == searched.high else "max_share"
        yield Flag(
            "at_search_limit",
            f"The best n_clusters is the largest tried, {high}; "
            f"a wider range (space.n_clusters.{setting}) may find more.",
        )


def _sample_flag(n_sample: int, n_rows: int, refitted: bool, rule: str) -> Flag:
    rest = (
        "the final fit uses every row"
        if refitted
        else f"so does the fit, and each other row takes {rule}"
    )
    return Flag(
        "sampled", f"Tuning and stability use a sample of {n_sample:,} of {n_rows:,} rows; {rest}."
    )
