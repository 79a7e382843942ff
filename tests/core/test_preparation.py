import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats
from sklearn import decomposition, preprocessing

import harness
from harness.core.errors import HarnessError
from harness.core.protocol import Preparation
from harness.preparation import prepare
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
    assert matrix(frame) == approx(stats.zscore(frame.to_numpy(), ddof=1))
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


@pytest.mark.parametrize("name", ["sex", "site"])
def test_another_category_is_one_standard_deviation_away(mixed, name):
    recipe = prepare(mixed, Preparation()).recipe
    pair = mixed.iloc[[0, 0]].assign(**{name: pd.Categorical(recipe.levels[name][:2])})
    assert np.linalg.norm(np.subtract(*recipe.apply(pair))) == approx(1)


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
