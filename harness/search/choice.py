"""`auto`: the best candidate by one score, and the other answers that the table supports."""

from collections.abc import Iterator
from dataclasses import replace

from harness.core.flag import Flag
from harness.core.method import Method
from harness.core.threads import parallel_map
from harness.geometry.points import Points
from harness.metrics import ari
from harness.search.borders import Borders, borders
from harness.search.score import has_sliver, is_separated, strata_score
from harness.search.tuning import Search, Trial, tune

MOST_STRATA = 6
ANSWERS = 3
# Two partitions are distinct answers below this adjusted Rand index.
DISTINCT = 0.6
# The least score of strata that are worth offering beside the choice.
OFFERED = -0.4

TOO_FINE = Flag("too_fine", f"Over {MOST_STRATA} clusters that nothing sets apart.")


def choose(points: Points, method: Method, seed: int) -> Search:
    """As ``tune`` by the score, but sparing the refits for partitions that cannot win."""
    by_borders = tuple(replace(each, objective="borders") for each in method.candidates)
    search = tune(points, replace(method, candidates=by_borders), seed)

    wanted = method.fixed.get("n_clusters")

    def scored(trial: Trial) -> Trial:
        if not trial.partition or trial.score is None:
            return trial
        found = _borders(points, trial)
        # Stray rows cannot make up a number of separated groups that was asked for.
        if is_separated(found) and len(found.shares) >= (wanted or 0):
            return trial
        if trial.partition.n_clusters > MOST_STRATA and wanted is None:
            return replace(trial, score=None, defect=TOO_FINE)
        return replace(trial, score=strata_score(points, trial.partition.labels))

    return replace(search, trials=tuple(parallel_map(scored, search.trials)))


def answers(points: Points, search: Search) -> list[Trial]:
    """The choice, then up to two more that differ from it and from each other."""
    found = search.ranked[:1]
    for trial in _other_views(points, search) if found else ():
        assert trial.partition is not None
        others = (other.partition.labels for other in found if other.partition)
        if all(ari(trial.partition.labels, labels) < DISTINCT for labels in others):
            found.append(trial)
        if len(found) == ANSWERS:
            break
    return found


def _other_views(points: Points, search: Search) -> Iterator[Trial]:
    """The runners-up are mostly the choice again, so each way of seeing groups offers its best."""
    judged = ((trial, _borders(points, trial)) for trial in search.ranked)
    sound = [trial for trial, found in judged if not (found.has_strays or has_sliver(found))]
    strata = {
        trial: strata_score(points, trial.partition.labels)
        for trial in sound
        if trial.partition and trial.partition.n_clusters <= MOST_STRATA
    }
    reproducible = sorted((t for t in strata if strata[t] >= OFFERED), key=lambda t: -strata[t])
    # A mixture with correlations sees shape where size dominates the distances.
    # Where gaps already show the shapes, it would only cut them into normal pieces.
    mixtures = (trial for trial in sound if trial.all_params.get("covariance_type") == "full")
    fits = {trial: trial.partition.estimator for trial in mixtures if trial.partition}
    bics = {trial: fit.bic_ for trial, fit in fits.items() if hasattr(fit, "bic_")}
    yield from reproducible[:1]
    if bics and not all(_borders(points, search.ranked[0]).gaps):
        yield min(bics, key=bics.__getitem__)
    yield from reproducible
    yield from (trial for trial in sound if is_separated(_borders(points, trial)))


def _borders(points: Points, trial: Trial) -> Borders:
    assert trial.partition is not None
    return borders(points, trial.partition.labels)
