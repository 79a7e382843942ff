"""What is said of a run agrees with itself, wherever it is said."""

import html
import re
import shlex
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn import cluster

import harness
from harness.analysis.diagnostics import diagnose
from harness.cohorts import generated
from harness.core.job import Figures
from harness.core.shared import Shared
from harness.report.answer import Answer
from harness.report.methods import Methods
from tests.support import QUICK, blobs, read_result

COHORTS = ["athletes", "crabs", "hepatitis", "iris", "oasis", "thyroid", "votes", "wdbc"]


def words(result):
    found = harness.interpret(result)
    seen = diagnose(result, Figures(), Shared())
    return Answer.of(found), Methods(found, seen, {"cluster-harness": "0"}).text


def check_agreement(result):
    answer, methods = words(result)
    said, kind = " ".join([answer.headline, *answer.statements, answer.choice]), result.verdict.kind
    holding = [a.trust == "Holds up" for a in answer.appraisals]
    assert answer.p_value in said and answer.p_value in methods
    assert ("gave evidence of separated" in methods) == (kind == "clusters")
    if result.verdict.valley and kind != "clusters":
        assert float(answer.p_value.split()[-1]) >= 0.05
    if kind != "clusters":
        assert not any(holding)
        assert not re.search(r"set apart|into \d+ clusters|finds \d", said)
    if any(holding):
        assert "are set apart by" in said and "this method finds" in said
        assert result.metrics["stability"] > result.metrics["null_stability"] - 0.01
    assert not re.search(r"\w_\w+ =|kmeans|gmm|by borders", methods + said)


@pytest.mark.parametrize("name", COHORTS)
def test_real_cohorts_get_sentences_that_agree(evaluate, shared, name):
    table = pd.read_csv(shared(f"cohorts/labelled/{name}.csv"))
    check_agreement(evaluate(table, truth="truth", n_clusters=table["truth"].nunique()))


@pytest.mark.parametrize("algorithm", ["kmeans", "gmm", "dbscan"])
@pytest.mark.parametrize("apart", [0, 3, 8])
def test_generated_cohorts_get_sentences_that_agree(evaluate, algorithm, apart):
    check_agreement(evaluate(blobs(0, apart=apart)[0], algorithm))


def test_every_outlet_has_the_same_answer(cli, workdir):
    printed = " ".join(cli("dataset.n=150", "algorithm=kmeans", *QUICK, "output=out").out.split())
    page = html.unescape((workdir / "out/report.html").read_text(encoding="utf-8"))
    answer = read_result("out")["answer"]
    trust = [appraisal["trust"] for appraisal in answer["appraisals"]]
    for sentence in (answer["headline"], *answer["statements"], *trust):
        assert sentence in printed and sentence in page
    assert answer["p_value"].startswith("p ≤ ")


def test_an_arc_cut_in_two_does_not_hold_up(evaluate):
    result = evaluate(generated.crescents(), "spectral", n_clusters=2)
    assert result.metrics["ari"] < 0.5
    assert "Holds up" not in result._repr_html_()


@pytest.mark.parametrize(("null", "holds"), [(0.9, True), (0.99, False)])
def test_a_cluster_less_stable_than_slices_does_not_hold_up(evaluate, null, holds):
    found = harness.interpret(evaluate(blobs(0)[0], n_clusters=3))
    found = replace(
        found,
        metrics=found.metrics | {"stability": 0.95, "null_stability": null},
        clusters=tuple(replace(c, stability=0.95) for c in found.clusters),
    )
    assert {a.trust == "Holds up" for a in Answer.of(found).appraisals} == {holds}


def test_the_methods_are_prose_and_cite_only_what_ran(evaluate):
    X = blobs(0, n=60)[0]
    tree = words(evaluate(X, "agglomerative", n_clusters=3, linkage="complete"))[1]
    assert "with 3 clusters and complete linkage" in tree
    assert "Hartigan" in words(evaluate(X, n_clusters=3))[1]
    assert "Hartigan" not in words(evaluate(X, cluster.KMeans(3)))[1]


@pytest.mark.parametrize("shape", [(100, 60), (300, 20), (60, 30)])
def test_a_straight_curve_has_no_elbow(shape):
    noise = np.random.default_rng(0).normal(size=shape)
    assert harness.advise(noise, n_references=0).elbow_k is None
    noise[:, :12] += 3 * np.repeat(np.eye(3), 4, axis=1)[np.arange(len(noise)) % 3]
    assert harness.advise(noise, n_references=0).elbow_k == 3


def test_a_cluster_of_imputed_rows_does_not_hold_up(evaluate):
    table = pd.DataFrame(blobs(0, k=2)[0], columns=list("abc"))
    table.loc[::2, "b"] = np.nan
    trust = {appraisal.trust for appraisal in words(evaluate(table, n_clusters=2))[0].appraisals}
    assert "Largely the rows that lack b" in trust


def test_latent_classes_get_their_table_and_impute_nothing(evaluate, patients):
    result = evaluate(patients[["crp", "albumin", "glucose", "ward"]], "latent_class")
    fits = harness.interpret(result).choice.classes
    assert [fit.n_classes for fit in fits] == list(range(1, len(fits) + 1))
    (used,) = (fit for fit in fits if fit.used)
    assert used == min(fits, key=lambda fit: fit.bic)
    assert used.smallest == pytest.approx(result.clusters[-1].size / len(patients))
    assert "12 missing values (2%) out of the likelihood" in words(result)[1]


def test_each_other_answer_comes_with_the_command_that_takes_it(cli):
    rng = np.random.default_rng(0)
    corners = {"a": 9 * (np.arange(120) % 2), "b": 7 * (np.arange(120) // 60)}
    (pd.DataFrame(corners) + rng.normal(size=(120, 2))).to_csv("my table.csv", index=False)
    data = (
        "dataset=table",
        "dataset.path=my table.csv",
        "algorithm=auto",
        "algorithm.candidates.hdbscan=null",
    )
    printed = cli(*data, *QUICK, "output=out").out
    others = read_result("out")["alternatives"]
    assert others
    for place, other in enumerate(others):
        assert other["command"] in printed
        assert cli(*shlex.split(other["command"])[1:], f"output=other{place}").code == 0
        taken = read_result(f"other{place}")["clusters"]
        assert [(c["size"], c["name"]) for c in taken] == [
            *zip(other["sizes"], other["names"], strict=True)
        ]


def test_a_column_that_alone_makes_the_partition_is_named(evaluate):
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 6))).add_prefix("x")
    assert "alone" not in evaluate(noise, n_clusters=4)._repr_html_()
    noise["x3"] += 30 * (np.arange(300) % 2)
    assert "by x3 alone gives nearly the same" in evaluate(noise, n_clusters=2)._repr_html_()
