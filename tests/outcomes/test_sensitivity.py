"""Other choices, the consensus matrix and the bedside rule, on tables whose answer is known."""

import numpy as np
import pandas as pd
import pytest

import harness
from harness.analysis.bedside import Condition, bedside_rule, deciding_columns
from harness.analysis.consensus import Consensus
from harness.analysis.stability import NOT_DRAWN, Stability
from harness.report import bedside, sensitivity
from tests.support import blobs

FEW = {"n_resamples": 3, "gap_references": 0}


def found_in(table, algorithm="kmeans", protocol=FEW, **settings):
    return harness.interpret(harness.evaluate(table, algorithm, protocol=protocol, **settings))


def two_groups(telling, n=120, columns="abcd"):
    X = np.random.default_rng(0).normal(size=(n, len(columns)))
    X[::2, :telling] += 12
    return pd.DataFrame(X, columns=list(columns))


def test_the_one_variable_that_makes_the_clusters_is_named():
    found = found_in(two_groups(1), n_clusters=2)
    lost, kept = sensitivity.sentences(found)
    assert lost.startswith("At least one cluster is not found again without a")
    assert "whichever other variable is left out" in kept
    assert [v.ari > 0.9 for v in found.sensitivity.variations[:4]] == [False, True, True, True]


@pytest.mark.parametrize(
    "method", [{"n_clusters": 2}, {"algorithm": "dbscan", "eps": 0.6, "min_samples": 4}]
)
def test_clusters_that_every_variable_shows_survive(method):
    (text,) = sensitivity.sentences(found_in(two_groups(4), **method))
    assert text.startswith("The clusters are found again whichever variable is left out, and with")


def test_a_wide_table_leaves_out_each_variable_in_one_group():
    columns = [f"gene {j}" for j in range(70)]
    found = found_in(two_groups(70, 40, columns), n_clusters=2)
    groups = [v.change for v in found.sensitivity.variations if v.kind == "variables"]
    assert len(groups) == 4
    assert [name for group in groups for name in group] == columns


def test_the_choice_made_again_includes_k():
    protocol = FEW | {"n_reselections": 6}
    real = found_in(blobs(0)[0], protocol=protocol)
    assert "gives 3 clusters in 6 of them" in list(sensitivity.sentences(real))[-1]
    cloud = found_in(np.random.default_rng(0).normal(size=(100, 5)), protocol=protocol)
    assert len({v.n_clusters for v in cloud.sensitivity.variations if v.kind == "subsample"}) > 1


def test_consensus_counts_pairs_in_the_resamples_that_drew_both():
    rng = np.random.default_rng(0)
    labels, drawn = np.repeat([0, 1, 2], 8), rng.integers(NOT_DRAWN, 3, (30, 24))
    found = Consensus.of(Stability(np.zeros((30, 3)), np.ones(24), drawn, 0), labels)
    together, both = np.zeros((2, 24, 24))
    for row in drawn:
        for i, j in np.ndindex(24, 24):
            both[i, j] += NOT_DRAWN not in (row[i], row[j])
            together[i, j] += row[i] == row[j] >= 0
    np.testing.assert_allclose(found.percents, 100 * together / both, atol=0.51)
    same = labels[:, None] == labels
    for share, pairs in ((found.within, same & ~np.eye(24, dtype=bool)), (found.between, ~same)):
        assert share == pytest.approx(together[pairs].sum() / both[pairs].sum())


def test_the_rule_is_found_in_original_units():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(400, 6))).add_prefix("noise ")
    table["nodes"] = rng.integers(0, 8, 400) * 1.0
    table["site"] = pd.Categorical(rng.choice(["lung", "skin", "bone"], 400))
    labels = np.where(table["nodes"] <= 3, 0, np.where(table["site"] == "lung", 2, 1))
    table.loc[table.query("nodes <= 3").index[:7], "nodes"] = np.nan
    rule = bedside_rule(table, labels, 0)
    many = Condition("nodes", above=3)
    assert [branch.conditions for branch in rule.branches] == [
        (Condition("nodes", up_to=3),),
        (many, Condition("site", levels=("lung",), negated=True)),
        (many, Condition("site", levels=("lung",))),
    ]
    assert (rule.agreement, rule.n_answered, rule.sensitivity) == (1, 393, (1, 1, 1))


def test_cross_validation_sees_through_a_rule_chosen_from_many_columns():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(100, 500))).add_prefix("gene ")
    rule = bedside_rule(table, np.arange(100) % 2, 0)
    assert len(rule.variables) <= 4
    assert rule.agreement < 0.65


def test_columns_that_decide_a_partition_are_named():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(300, 5)), columns=list("abcde"))
    table["grade"] = pd.Categorical(rng.choice(["low", "mid", "high"], 300))
    high, mid = (table["a"] > 0).to_numpy(), (table["grade"] == "mid").to_numpy()
    assert deciding_columns(table, 1 * high, 0) == ("a",)
    assert set(deciding_columns(table, np.where(mid, 2, high), 0)) == {"a", "grade"}
    assert deciding_columns(table[["a", "grade"]], np.where(mid, 2, high), 0) == ()
    assert deciding_columns(table, 1 * (table.iloc[:, :5].sum(axis=1) > 0).to_numpy(), 0) == ()


def test_no_rule_is_offered_where_none_does_well():
    X = np.random.default_rng(0).normal(size=(200, 80))
    X[::2] += 0.5
    found = found_in(X, n_clusters=2)
    assert "none is offered" in bedside.sentence(found)
    assert not bedside.tables(found)
