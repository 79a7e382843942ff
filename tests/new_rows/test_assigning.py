"""Gaps, units and replication in new rows."""

import json

import numpy as np
import pandas as pd
import pytest

import harness
from harness.analysis.findings import interpret
from harness.cohorts import generated
from harness.store.saved_model import model_files, saved_model
from tests.support import NO_RESAMPLES

MEASURES = ["glucose", "crp", "albumin", "wbc"]


def write_model(result, folder, with_examples):
    """Without examples, as releases wrote it that kept no training rows as measured."""
    for name, content in model_files(saved_model(result, interpret(result))).items():
        (folder / name).write_bytes(content)
    if not with_examples:
        card = json.loads((folder / "model.json").read_text())
        del card["examples"], card["names"], card["verdict"]
        (folder / "model.json").write_text(json.dumps(card))
    return folder


@pytest.fixture(params=[True, False])
def model(request, trained, tmp_path):
    return write_model(trained, tmp_path, with_examples=request.param)


def test_an_earlier_model_of_logarithms_fills_gaps(first, second, tmp_path):
    settings = {"features": MEASURES, "preprocess": {"transform": "log1p"}, "n_clusters": 3}
    result = harness.evaluate(first, "kmeans", protocol=NO_RESAMPLES, **settings)
    old = write_model(result, tmp_path, with_examples=False)
    assert np.mean(harness.assign(old, second.assign(crp=np.nan)).labels >= 0) > 0.5


@pytest.mark.parametrize(
    ("blank", "least", "most"),
    [(["crp", "albumin", "wbc"], 10, 70), (["albumin"], 120, 149), (["sex"], 140, 149)],
)
def test_a_row_is_assigned_only_if_its_gaps_do_not_matter(model, second, blank, least, most):
    whole = harness.assign(model, second)
    partial = harness.assign(model, second.assign(**dict.fromkeys(blank, np.nan)))
    assigned, table = partial.labels >= 0, partial.table
    assert least <= assigned.sum() <= most
    assert np.mean((partial.labels == whole.labels)[assigned]) >= 0.95
    undecided = table["reason"] == "depends on missing values"
    assert (table["status"][undecided] == "unassigned").all()
    assert (table["confidence"][undecided] < 0.9).all()
    assert undecided.sum() >= 147 - assigned.sum()


def test_memberships_reflect_the_gaps(first, second):
    result = harness.evaluate(first, "gmm", n_clusters=3, features=MEASURES, protocol=NO_RESAMPLES)
    table = harness.assign(result, second.assign(crp=np.nan, albumin=np.nan, wbc=np.nan)).table
    shares = table.filter(like="membership").dropna()
    np.testing.assert_allclose(shares.sum(axis=1), 1)
    assert shares.max(axis=1).mean() < 0.8
    assert table["confidence"].mean() < 0.8


def test_the_training_rows_keep_their_clusters(model, trained, first):
    assert np.array_equal(harness.assign(model, first).labels, trained.labels)


@pytest.mark.parametrize(
    "factors",
    [{"glucose": 1 / 18}, {"albumin": 0.75}, {"wbc": 1000}, {"glucose": 1 / 18, "albumin": 10}],
)
def test_another_unit_stops_unless_it_is_confirmed(model, second, factors):
    converted = second.assign(**{name: second[name] * by for name, by in factors.items()})
    with pytest.raises(harness.HarnessError, match="looks like another unit") as stopped:
        harness.assign(model, converted)
    assert [name for name in MEASURES if name in str(stopped.value)] == list(factors)
    assert len(harness.assign(model, converted, same_units=list(factors)).labels) == 150


def test_a_few_rows_in_another_unit_are_unassigned(trained, second):
    mixed = second[10:30].astype({"glucose": float}).reset_index(drop=True)
    mixed.loc[:2, "glucose"] /= 18
    assert (harness.assign(trained, mixed).labels < 0).tolist() == [True] * 3 + [False] * 17
    assert harness.assign(trained, mixed[:1]).labels.tolist() == [-1]


@pytest.mark.parametrize(
    "sicker",
    [
        lambda rows: rows.nlargest(45, "wbc"),
        lambda rows: rows.nsmallest(30, "albumin"),
        lambda rows: rows.assign(albumin=rows["albumin"] * 0.8, wbc=rows["wbc"] * 1.4),
    ],
)
def test_a_sicker_cohort_is_assigned(model, second, sicker):
    assert np.mean(harness.assign(model, sicker(second)).labels >= 0) > 0.8


@pytest.fixture(scope="module")
def phenotypes():
    return harness.evaluate(generated.phenotypes(), "kmeans", n_clusters=3, protocol=NO_RESAMPLES)


@pytest.mark.parametrize("seed", range(1, 6))
def test_a_second_cohort_replicates_and_one_cloud_does_not(phenotypes, seed):
    true, features = generated.phenotypes(150, seed).features, phenotypes.cohort.features
    assert harness.assign(phenotypes, true).replication.n_replicating == 3
    cloud = np.random.default_rng(seed).multivariate_normal(features.mean(), features.cov(), 150)
    found = harness.assign(phenotypes, pd.DataFrame(cloud, columns=features.columns)).replication
    assert found.summary.startswith("0 of 3 clusters replicate.")


def test_a_cluster_that_is_absent_does_not_replicate(phenotypes):
    new = generated.phenotypes(300, 1).features
    labels = harness.assign(phenotypes, new).labels
    assert not harness.assign(phenotypes, new[labels < 2]).replication.clusters["replicates"][2]
