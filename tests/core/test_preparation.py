import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats
from scipy.spatial.distance import pdist
from sklearn import decomposition, preprocessing

import harness
from harness.core.errors import HarnessError
from harness.core.protocol import Preparation
from harness.preparation import prepare
from harness.preparation.order import content_order
from harness.preparation.steps import column_steps
from tests.support import NO_RESAMPLES, blobs


@pytest.fixture
def frame():
    rng = np.random.default_rng(0)
    return pd.DataFrame(rng.lognormal(size=(200, 4)) * [1, 10, 100, 5], columns=list("abcd"))


@pytest.fixture
def mixed(frame):
    rng = np.random.default_rng(1)
    frame["sex"] = pd.Categorical(rng.choice(["f", "m"], 200))
    frame["site"] = pd.Categorical(rng.choice(["x", "y", "z"], 200))
    return frame


def matrix(frame, **settings):
    return prepare(frame, Preparation(**settings)).points.X


def test_scaling(frame):
    assert matrix(frame, scale="standard") == approx(stats.zscore(frame.to_numpy(), ddof=1))
    assert matrix(frame, scale="robust") == approx(preprocessing.robust_scale(frame))
    assert matrix(frame, scale="none", transform="log1p") == approx(np.log1p(frame.to_numpy()))


@pytest.mark.parametrize("size", [2, 0.7])
def test_pca(frame, size):
    expected = decomposition.PCA(size).fit_transform(matrix(frame))
    assert np.abs(matrix(frame, pca=size)) == approx(np.abs(expected))


def test_yeo_johnson_removes_skew_whatever_the_offset(frame):
    plain = matrix(frame, transform="yeo_johnson")
    assert np.abs(stats.skew(plain)).max() < 0.5 < stats.skew(frame).min()
    assert matrix(frame * 1000 - 5000, transform="yeo_johnson") == approx(plain, abs=1e-5)


def test_log_names_the_column_that_it_cannot_take(frame):
    frame.loc[:2, "c"] = -4
    with pytest.raises(HarnessError, match=r"'c' has 3.*yeo_johnson"):
        matrix(frame, transform="log1p")


def test_missing_values(frame):
    frame.loc[0, "a"] = frame.loc[1] = np.nan
    by_median = prepare(frame, Preparation(scale="none"))
    assert np.flatnonzero(~by_median.used).tolist() == [1]
    assert by_median.points.X[0, 0] == frame["a"].median()
    assert np.flatnonzero(~prepare(frame, Preparation(impute="complete")).used).tolist() == [0, 1]


def test_neighbours_impute_within_the_group():
    X, _ = blobs(0, k=2, apart=20)
    frame = pd.DataFrame(X, columns=list("abc"))
    frame.loc[:9, "a"] = np.nan
    assert matrix(frame, impute="knn", scale="none")[:10, 0] == approx(X[:10, 0], abs=4)


def test_gower_matches_its_definition(mixed):
    numbers = mixed[list("abcd")].to_numpy()
    total = (np.abs(numbers[:, None] - numbers) / np.ptp(numbers, axis=0)).sum(axis=2)
    for name in ("sex", "site"):
        codes = mixed[name].cat.codes.to_numpy()
        total += codes[:, None] != codes
    assert prepare(mixed, Preparation(distance="gower")).points.distances() == approx(total / 6)


@pytest.mark.parametrize(("scale", "apart"), [("auto", 1.5), ("standard", 1)])
@pytest.mark.parametrize("name", ["sex", "site"])
def test_the_distance_between_two_categories(mixed, name, scale, apart):
    recipe = prepare(mixed, Preparation(scale=scale)).recipe
    pair = mixed.iloc[[0, 0]].assign(**{name: pd.Categorical(recipe.levels[name][:2])})
    assert np.linalg.norm(np.subtract(*recipe.apply(pair))) == approx(apart)


@pytest.mark.parametrize(
    "settings",
    [{}, {"impute": "knn", "transform": "yeo_johnson"}, {"scale": "robust", "pca": 3}],
    ids=str,
)
def test_a_recipe_is_frozen(mixed, settings):
    mixed.loc[::7, "a"] = mixed.loc[::9, "site"] = np.nan
    prepared = prepare(mixed, Preparation(**settings))
    assert prepared.recipe.apply(mixed[:15]) == approx(prepared.points.X[:15])


@pytest.mark.parametrize("algorithm", ["kmedoids", "agglomerative", "dbscan", "spectral"])
def test_gower_finds_groups_in_mixed_data(algorithm):
    X, truth = blobs(0, k=2)
    frame = pd.DataFrame(X, columns=list("abc")).assign(stage=np.array(["early", "late"])[truth])
    settings = {"linkage": "average"} if algorithm == "agglomerative" else {}
    result = harness.evaluate(
        frame, algorithm, truth, preprocess={"distance": "gower"}, protocol=NO_RESAMPLES, **settings
    )
    assert result.metrics["ari"] > 0.95


@pytest.mark.parametrize("algorithm", ["kmeans", "agglomerative", "gmm"])
def test_gower_is_refused_where_it_makes_no_sense(mixed, algorithm):
    with pytest.raises(HarnessError, match="needs Euclidean"):
        harness.evaluate(mixed, algorithm, preprocess={"distance": "gower"})


def test_long_tails_are_tamed_and_other_columns_are_left_alone():
    rng = np.random.default_rng(0)
    crp = rng.lognormal(size=500)
    frame = pd.DataFrame(
        {
            "age": rng.normal(60, 10, 500),
            "crp": crp,
            "nodes": np.floor(crp * 5),
            "saturation": 100 - crp,
            "rare": (rng.random(500) < 0.02) * 1.0,
        }
    )
    prepared = prepare(frame, Preparation())
    X = prepared.points.X
    assert X[:, 0] == approx(stats.zscore(frame["age"], ddof=1))
    assert X[:, 1] == approx(stats.zscore(np.log(crp), ddof=1))
    assert np.abs(X).max() < 5 < np.abs(stats.zscore(frame["saturation"])).max()
    assert np.ptp(X[:, 4]) == approx(1.5)
    for column, prepared_column in zip(frame.to_numpy().T, X.T, strict=True):
        assert stats.spearmanr(column, prepared_column).statistic == approx(1)
    assert column_steps(prepared.recipe) == {
        "age": ("standardised",),
        "crp": ("logarithm", "standardised"),
        "nodes": ("shifted logarithm", "standardised"),
        "saturation": ("inverse hyperbolic sine", "standardised"),
        "rare": ("steps of 1.5 standard deviations",),
    }
    assert matrix(frame * 18) == approx(X)


def test_a_new_row_below_a_logged_column_keeps_its_order(frame):
    recipe = prepare(frame, Preparation()).recipe
    new = frame.iloc[[0, 0, 0]].assign(a=[-1.0, 0.0, frame["a"].min()])
    assert np.all(np.diff(recipe.apply(new)[:, 0]) > 0)


@pytest.mark.parametrize("own", [{"scale": "robust"}, {"scale": "none"}, {"distance": "gower"}])
def test_a_given_scale_or_distance_acts_on_the_values_as_they_are(own):
    assert Preparation(**own).transform == "none"
    assert Preparation(**own, transform="auto").transform == Preparation().transform == "auto"


def test_ordered_levels_are_clustered_as_ranks(frame):
    scale = ["never", "seldom", "often", "always"]
    ranks = np.random.default_rng(0).integers(4, size=200)
    worded = frame.assign(pain=pd.Categorical.from_codes(ranks, scale, ordered=True))
    assert matrix(worded) == approx(matrix(frame.assign(pain=ranks * 1.0)))


def test_correlation_distance(frame, mixed):
    numbers = frame[list("abcd")]
    lengths = prepare(numbers, Preparation(distance="correlation")).points.pair_distances()
    assert lengths**2 / 2 == approx(pdist(numbers, "correlation"), abs=1e-12)
    with pytest.raises(HarnessError, match="'sex' is not numeric"):
        matrix(mixed, distance="correlation")


@pytest.mark.parametrize("seed", range(5))
def test_the_order_of_the_rows_depends_on_their_content_alone(seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.integers(3, size=(80, 3)) * 1.0, columns=list("abc"))
    frame = frame.mask(rng.random((80, 3)) < 0.1).assign(d=pd.Categorical(rng.choice([*"xy"], 80)))
    shuffled = frame.sample(frac=1, random_state=seed)
    shuffled["d"] = shuffled["d"].cat.reorder_categories(["y", "x"])
    assert sorted(content_order(frame)) == list(range(80))
    first, second = (prepare(table, Preparation(pca=2)) for table in (frame, shuffled))
    assert np.array_equal(first.ordered.X, second.ordered.X)


@pytest.mark.parametrize("algorithm", ["auto", "kmeans", "agglomerative", "spectral", "hdbscan"])
def test_shuffling_tied_rows_changes_no_label(algorithm):
    rng = np.random.default_rng(0)
    X, order = rng.integers(1, 6, size=(90, 2)), rng.permutation(90)
    first, second = (
        harness.evaluate(rows, algorithm, protocol=NO_RESAMPLES) for rows in (X, X[order])
    )
    assert np.array_equal(first.labels[order], second.labels)
