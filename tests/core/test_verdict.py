"""A quick seeded slice of benchmarks/quality.py, and the verdict's promises."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import harness
from benchmarks import families
from benchmarks.suite import is_real, read_suite
from harness.analysis.verdict import assessment as verdict
from harness.cohorts import generated
from harness.core.seeds import generator
from harness.geometry.points import Points
from tests.support import blobs


@pytest.mark.parametrize("family", families.NULLS, ids=lambda family: family.__name__)
def test_one_population_is_not_called_clusters(family):
    kinds = [harness.assess(family(generator(s, family.__name__)), s).kind for s in range(20)]
    assert kinds.count("clusters") <= 1


def test_gaussian_null_is_none():
    kinds = [harness.assess(generated.gaussian_null(seed=s), s).kind for s in range(10)]
    assert kinds.count("none") >= 9


@pytest.mark.parametrize("name", ["phenotypes", "crescents", "icu", "subtypes"])
def test_the_cohorts_have_clusters(name):
    for seed in range(3):
        cohort, preprocess = families.built_in(name, seed)
        found = harness.assess(cohort, seed, preprocess=preprocess)
        assert (found.kind, found.p_value) == ("clusters", 0.02)
        assert found.valley.observed > max(found.valley.null)


def test_two_normals():
    def kinds(apart):
        return [
            harness.assess(families.two_normals(generator(s), apart), s).kind for s in range(10)
        ]

    assert kinds(4).count("clusters") >= 9
    assert kinds(3).count("none") <= 3


def test_a_tail_is_inconclusive():
    assert harness.assess(np.random.default_rng(0).lognormal(size=(500, 4))).kind == "inconclusive"


def test_a_yes_no_column_or_copied_rows_make_no_groups():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(400, 2)), columns=["a", "b"])
    assert harness.assess(frame.assign(sex=rng.choice(["F", "M"], 400))).kind != "clusters"
    assert harness.assess(np.repeat(frame.to_numpy()[:60], 8, axis=0)).kind != "clusters"


def test_suite_shapes_have_clusters(shared):
    synthetic = [X for name, X, _ in read_suite(shared("suite")) if not is_real(name)]
    assert sum(harness.assess(X).kind == "clusters" for X in synthetic) >= 23


def test_the_verdict_ignores_the_threads(monkeypatch):
    X = blobs(0, apart=2)[0]
    points = Points(X)
    threaded = verdict.assess(points, 0)
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert verdict.assess(Points(X), 0) == threaded


def test_the_null_explains_the_scores_of_a_single_population():
    sliced = harness.evaluate(generated.gaussian_null(), "kmeans", n_clusters=2)
    assert sliced.verdict.kind == "none"
    assert "no_structure" in [flag.code for flag in sliced.flags]
    for name in ("silhouette", "stability"):
        assert sliced.metrics[f"null_{name}"] == approx(sliced.metrics[name], abs=0.04)
    real = harness.evaluate(generated.phenotypes(), "kmeans").metrics
    assert real["silhouette"] > real["null_silhouette"] + 0.15
