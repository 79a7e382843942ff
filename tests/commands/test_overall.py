"""Ranks across data sets and curves along a setting, on runs whose scores are chosen."""

import numpy as np
import pytest
from scipy import stats
from scipy.spatial.distance import pdist

from harness.benchmark.criteria import CRITERIA
from harness.benchmark.curves import curves
from harness.benchmark.leaderboard import leaderboards
from harness.benchmark.overall import overall
from harness.benchmark.overall_formats import answer, records
from harness.cohorts.generated import blobs
from harness.store.tracking import runs as tags
from harness.store.tracking.runs import StoredRun

ARI = CRITERIA["ari"]


def run(data, algorithm, seed=0, *, failed=False, params=None, verdict="clusters", **metrics):
    params = params or {}
    board, row = (
        repr([name, {k: v for k, v in params.items() if k.startswith(sections)}])
        for name, sections in [(data, ("dataset.", "preprocess.")), (algorithm, "algorithm.")]
    )
    own = {
        "dataset": "table", "dataset_name": str(data), "algorithm": str(algorithm),
        "verdict": verdict, "flags": metrics.pop("flags", ""), tags.BOARD: board, tags.ROW: row,
        tags.FORMAT: "1", tags.REQUESTED_AT: "0", tags.CODE: "", tags.SOURCE: "", tags.PLUGIN: "",
    }  # fmt: skip
    metrics = {} if failed else {"seconds/fit": 1.0, **metrics}
    status = "FAILED" if failed else "FINISHED"
    return StoredRun("id", "1", status, own, {"seed": str(seed), **params}, metrics)


def runs_of(values):
    """Data sets × methods × seeds."""
    return [run(*place, ari=value) for place, value in np.ndenumerate(values)]


def by_method(runs, by=ARI):
    return {record["method"]: record for record in records(overall(runs, by))}


@pytest.mark.parametrize("seed", range(5))
def test_ranks_intervals_and_friedmans_test_are_scipys(seed):
    values = np.random.default_rng(seed).integers(0, 3, (9, 5, 2)) / 8 + np.c_[0:5] / 16
    means = values.mean(axis=2)
    ranks, found = stats.rankdata(-means, axis=1), by_method(runs_of(values))
    expected = stats.friedmanchisquare(*means.T)
    assert (np.diff(np.sort(means), axis=1) == 0).any()  # There are ties.
    assert np.all(np.diff([record["mean_rank"] for record in found.values()]) >= 0)
    for j in range(5):
        record, interval = found[str(j)], stats.ttest_1samp(means[:, j], 0).confidence_interval()
        assert (record["mean_rank"], record["mean"]) == pytest.approx(
            (ranks[:, j].mean(), means[:, j].mean())
        )
        assert (record["mean_low"], record["mean_high"]) == pytest.approx(tuple(interval))
        assert record["wins"] == np.sum(means[:, j] == means.max(axis=1))
        assert (record["friedman_statistic"], record["friedman_p_value"]) == pytest.approx(expected)


def test_the_critical_difference_is_the_published_one():
    """Demšar (2006) has 1.25 for four methods on 14 data sets."""
    values = np.tile(np.c_[0.9, 0.8, 0.7, 0.6].T, (14, 1, 1))
    found = by_method(runs_of(values))
    assert found["0"]["critical_difference"] == pytest.approx(1.25, abs=0.005)
    assert [record["beats"] for record in found.values()] == [["2", "3"], ["3"], [], []]


def test_two_methods_get_the_exact_sign_test_and_equal_ones_no_claim():
    values = np.array([[0.9, 0.1]] * 5 + [[0.5, 0.5]])[:, :, None]
    board = overall(runs_of(values), ARI)
    assert board.test.p_value == 2 / 2**5 and "No difference" in " ".join(answer(board))
    tied = by_method(runs_of(np.ones((4, 3, 1))))
    assert {(r["rank"], r["mean_rank"], r["friedman_p_value"]) for r in tied.values()} == {
        (1, 2, 1)
    }


@pytest.mark.parametrize("lost", ["failed", "missing"])
@pytest.mark.parametrize("seeds", [[0], [0, 1]])
def test_losing_a_run_never_improves_a_method(lost, seeds):
    values = np.random.default_rng(0).uniform(size=(5, 3, 2))
    before = by_method(runs_of(values))
    for data, method in np.ndindex(5, 3):
        gone = [(data, method, seed) for seed in seeds]
        runs = [run(*p, ari=value) for p, value in np.ndenumerate(values) if p not in gone]
        runs += [run(*place, failed=True) for place in gone if lost == "failed"]
        after = by_method(runs)[str(method)]
        assert after["mean"] < before[str(method)]["mean"]
        assert after["mean_rank"] >= before[str(method)]["mean_rank"]


def test_a_method_is_not_said_to_lose_where_it_was_never_run():
    values = np.tile(np.c_[0.9, 0.8, 0.7].T, (20, 1, 1))
    found = by_method([*runs_of(values), run(0, "late", ari=1.0)])
    assert list(found)[-1] == "late" and found["late"]["n_datasets"] == 1
    assert found["0"]["beats"] == ["1", "2"]


def test_extra_seeds_and_data_for_one_method_change_nothing():
    runs = runs_of(np.random.default_rng(0).uniform(size=(3, 3, 1)))
    extra = [run(0, 0, seed, ari=1.0) for seed in range(1, 9)] + [run("own", 0, ari=1.0)]
    assert by_method(runs + extra) == by_method(runs)


def test_preparations_of_one_table_count_as_one_data_set():
    runs = [
        run(0, method, params={"preprocess.pca": str(pca)}, ari=method / 4)
        for method, pca in np.ndindex(3, 9)
    ]
    assert overall(runs, ARI).test is None


def test_data_without_groups_is_judged_by_false_alarms_and_not_ranked():
    runs = [run(data, "quiet", score=0.1) for data in "ab"]
    runs += [run(data, "eager", score=0.5) for data in "ab"]
    runs += [run("c", "quiet", verdict="none", flags="one_cluster")]
    runs += [run("c", "eager", verdict="none", score=0.9)]
    found = by_method(runs, CRITERIA["score"])
    assert [(r["mean"], r["n_datasets"], r["false_alarms"]) for r in found.values()] == [
        (0.5, 2, 1),
        (0.1, 2, 0),
    ]


def test_a_board_shares_tied_ranks_and_a_failed_seed_does_not_flatter():
    runs = [run(0, method, seed, score=0.5) for method in "ab" for seed in (0, 1)]
    runs += [run(0, "c", 0, score=0.9), run(0, "c", 1, failed=True)]
    [board] = leaderboards(runs)
    assert [(row.label, board.rank(row)) for row in board.rows] == [("a", 1), ("b", 1), ("c", 3)]


def test_curves_vary_one_setting_at_a_time():
    runs = [
        run(
            "t", "dbscan", seed, failed=(n, eps) == (100, 2), ari=eps / 4 + seed / 10,
            params={"dataset.n": str(n), "algorithm.space": f'{{"eps": {{"high": {eps}}}}}'},
        )
        for n in (100, 20) for eps in (1, 2) for seed in (0, 1)
    ]  # fmt: skip
    found = {(along.setting, along.title): along.lines(ARI) for along in curves(runs)}
    assert list(found) == [
        ("algorithm.space.eps.high", "table t (n=100)"),
        ("algorithm.space.eps.high", "table t (n=20)"),
        ("dataset.n", "table t"),
    ]
    line = found["dataset.n", "table t"]["dbscan (space.eps.high=2)"]
    expected = [(20, 0.55, np.std([0.5, 0.6], ddof=1)), (100, 0, 0)]
    assert np.allclose([(point.x, point.mean, point.sd) for point in line], expected)


@pytest.mark.parametrize(("n_features", "n_groups"), [(1, 2), (1, 4), (2, 3), (2, 7), (9, 5)])
def test_blobs_are_as_far_apart_as_asked(n_features, n_groups):
    cohort = blobs(20_000, n_features, n_groups, separation=3.5, seed=1)
    groups = cohort.features.groupby(cohort.truth)
    gaps = pdist(groups.mean())
    assert cohort.features.shape == (20_000, n_features) and len(groups) == n_groups
    assert gaps.min() == pytest.approx(3.5, abs=0.1)
    assert n_groups > n_features + 1 or gaps.max() == pytest.approx(3.5, abs=0.1)
    assert np.allclose(groups.std(), 1, atol=0.05)
    assert blobs(separation=0).truth is None and blobs(n_groups=1).truth is None
