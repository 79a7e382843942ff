"""A quick seeded slice of benchmarks/quality.py, and the verdict's promises."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import harness
from benchmarks import cohorts, families
from benchmarks.suite import is_real, read_suite
from harness.cohorts import generated
from harness.core.seeds import generator
from tests.support import blobs


@pytest.mark.parametrize("family", families.NULLS, ids=lambda family: family.__name__)
def test_one_population_is_not_called_clusters(family):
    tables = (family(generator(s, family.__name__)) for s in range(20))
    preprocess = families.preparation(family)
    kinds = [harness.assess(t, s, preprocess=preprocess).kind for s, t in enumerate(tables)]
    assert kinds.count("clusters") <= 1


def test_gaussian_null_is_none():
    kinds = [harness.assess(generated.gaussian_null(seed=s), s).kind for s in range(10)]
    assert kinds.count("none") >= 9


@pytest.mark.parametrize("name", ["phenotypes", "crescents", "icu", "subtypes"])
def test_the_cohorts_have_clusters(name):
    for seed in range(3):
        cohort, preprocess = families.built_in(name, seed)
        found = harness.assess(cohort, seed, preprocess=preprocess)
        assert (found.kind, found.p_value, found.p_at_floor) == ("clusters", approx(0.03), True)
        assert found.valley.observed > max(found.valley.null)


def test_two_normals():
    def kinds(apart):
        return [
            harness.assess(families.two_normals(generator(s), apart), s).kind for s in range(10)
        ]

    assert kinds(4).count("clusters") >= 9
    assert kinds(3).count("none") <= 3


def test_a_tail_is_inconclusive_and_its_p_value_is_no_proof_of_groups():
    X = np.random.default_rng(0).lognormal(size=(500, 4))
    found = harness.assess(X, preprocess={"scale": "standard"})
    assert found.kind == "inconclusive" and found.p_value > 0.05 >= found.split.p_value


def test_none_says_what_it_could_have_found():
    rng = np.random.default_rng(1)
    found = harness.assess(rng.normal(size=(300, 3)))
    assert found.kind == "none" and f"{found.detectable_gap:g} standard" in found.sentence
    apart = np.c_[found.detectable_gap * (np.arange(300) % 2), np.zeros((300, 2))]
    kinds = [harness.assess(rng.normal(size=(300, 3)) + apart).kind for _ in range(10)]
    assert kinds.count("none") <= 2


@pytest.mark.parametrize(
    ("name", "has_groups"),
    [
        ("missing_panel", False),
        ("repeated_visits", False),
        ("latent_classes", True),
        ("four_ordinal_items", True),
    ],
)
def test_recorded_tables(shared, name, has_groups):
    found = harness.assess(pd.read_csv(shared(f"recorded/{name}.csv")))
    assert (found.kind == "clusters") == has_groups


def test_most_recoverable_cohorts_have_clusters(shared):
    kinds = [
        harness.assess(frame).kind
        for name, frame, _ in cohorts.labelled(shared("cohorts"))
        if name in cohorts.RECOVERABLE
    ]
    assert kinds.count("clusters") >= 11


def test_a_yes_no_column_or_copied_rows_make_no_groups():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(400, 2)), columns=["a", "b"])
    assert harness.assess(frame.assign(sex=rng.choice(["F", "M"], 400))).kind != "clusters"
    assert harness.assess(np.repeat(frame.to_numpy()[:60], 8, axis=0)).kind != "clusters"


def test_suite_shapes_have_clusters(shared):
    synthetic = [X for name, X, _ in read_suite(shared("suite")) if not is_real(name)]
    assert sum(harness.assess(X).kind == "clusters" for X in synthetic) >= 23


def test_the_verdict_ignores_the_threads_and_the_order_of_the_rows(monkeypatch):
    X = blobs(0, apart=2)[0]
    threaded = harness.assess(X)
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert harness.assess(X[::-1]) == threaded


def test_the_null_explains_the_scores_of_a_single_population():
    sliced = harness.evaluate(generated.gaussian_null(), "kmeans", n_clusters=2)
    assert sliced.verdict.kind == "none"
    assert "no_structure" in [flag.code for flag in sliced.flags]
    for name in ("silhouette", "stability"):
        assert sliced.metrics[f"null_{name}"] == approx(sliced.metrics[name], abs=0.04)
    real = harness.evaluate(generated.phenotypes(), "kmeans").metrics
    assert real["silhouette"] > real["null_silhouette"] + 0.15


def test_a_ring_within_a_ring_is_not_one_curve():
    rng = np.random.default_rng(0)
    angles, radii = rng.uniform(0, 2 * np.pi, 1000), np.repeat([0.45, 1.0], 500)
    X = radii[:, None] * np.c_[np.cos(angles), np.sin(angles)] + rng.normal(0, 0.04, (1000, 2))
    assert {harness.assess(X, seed).kind for seed in range(3)} == {"clusters"}
