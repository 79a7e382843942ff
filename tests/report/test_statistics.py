"""The numbers of a report, against statsmodels, pandas and first principles."""

from itertools import product
from math import comb, prod

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.contingency_tables import Table
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import proportion_confint
from statsmodels.stats.weightstats import DescrStatsW

from harness.analysis.findings import interpret
from harness.analysis.outcomes.comparisons import Comparison, compare, holm
from harness.analysis.outcomes.survival import compare_survival
from harness.analysis.profiles.description import describe
from harness.analysis.profiles.disclosure import described_clusters, published
from harness.core.cohort import Survival


def test_profiles_are_in_original_units_after_log_and_pca(studied, patients):
    profiles = interpret(studied).profiles.set_index(["feature", "level", "cluster"])
    for name, cluster in product(["crp", "albumin", "glucose"], range(3)):
        own, rest = (patients[name][(studied.labels == cluster) == side] for side in (True, False))
        row = profiles.loc[name, "", str(cluster)]
        smd = (own.mean() - rest.mean()) / np.sqrt((own.var() + rest.var()) / 2)
        expected = [own.count(), own.mean(), own.std(), *own.quantile([0.25, 0.5, 0.75]), smd]
        assert list(row[["n", "mean", "sd", "q1", "median", "q3", "smd"]]) == pytest.approx(
            expected
        )
    north, first = patients["ward"] == "north", studied.labels == 0
    p, q = north[first].mean(), north[~first].mean()
    smd = (p - q) / np.sqrt((p * (1 - p) + q * (1 - q)) / 2)
    row = profiles.loc["ward", "north", "0"]
    assert list(row[["count", "share", "smd"]]) == pytest.approx([north[first].sum(), p, smd])


def test_clusters_are_named_after_what_marks_them(studied):
    _, inflamed, sweet = (set(name.split(", ")) for name in interpret(studied).names)
    assert {"high crp", "low albumin"} <= inflamed
    assert "high glucose" in sweet


def test_description_matches_pandas(studied, patients):
    description = describe(studied.cohort.features, studied.prepared)
    columns, numeric = description.columns.set_index("feature"), ["crp", "albumin", "glucose"]
    for name in numeric:
        values = patients[name].dropna()
        q1, q3 = values.quantile([0.25, 0.75])
        outliers = (~values.between(q1 - 1.5 * (q3 - q1), q3 + 1.5 * (q3 - q1))).sum()
        after = stats.skew(np.log1p(patients[name].fillna(values.median())))
        found = columns.loc[name, ["missing", "skewness", "outliers", "skewness_after"]]
        expected = [patients[name].isna().sum(), stats.skew(values), outliers, after]
        assert list(found) == pytest.approx(expected)
        assert description.shapes[name][0].counts.sum() == len(values)
    spearman = patients[numeric].corr("spearman")
    assert description.correlations.loc["crp", "glucose"] == pytest.approx(
        spearman["crp"]["glucose"]
    )
    np.testing.assert_allclose(description.correlations, spearman, atol=0.01)


def test_rates_match_statsmodels(studied, patients):
    died = interpret(studied).outcomes["died"]
    table = pd.crosstab(studied.labels, patients["died"])
    expected = Table(table, shift_zeros=False).test_nominal_association()
    assert died.test == "chi-square"
    assert (died.statistic, died.p_value) == pytest.approx((expected.statistic, expected.pvalue))
    assert list(died.groups["count"]) == list(table.to_numpy().T.ravel())
    interval = proportion_confint(died.groups["count"], died.groups["n"], method="wilson")
    np.testing.assert_allclose(died.groups[["share_low", "share_high"]].T, interval)


def test_means_match_statsmodels_and_the_rank_formula(studied, patients):
    stay = interpret(studied).outcomes["stay"]
    for row in stay.groups.itertuples():
        values = patients["stay"][studied.labels == row.cluster].dropna()
        assert (row.mean_low, row.mean_high) == pytest.approx(DescrStatsW(values).tconfint_mean())
    ranks = patients["stay"].rank()
    between = ranks.groupby(studied.labels).transform("mean")[ranks.notna()] - ranks.mean()
    statistic = (between**2).sum() / ranks.var()
    assert (stay.statistic, stay.p_value) == pytest.approx((statistic, np.exp(-statistic / 2)))


@pytest.mark.parametrize(
    ("sizes", "cases", "test", "tolerance"),
    [
        ((20, 7), (2, 4), "Fisher exact", 1e-9),
        ((20, 9, 6), (2, 3, 3), "Monte Carlo chi-square", 0.01),
    ],
)
def test_small_tables_match_full_enumeration(sizes, cases, test, tolerance):
    labels = np.repeat(range(len(sizes)), sizes)
    outcome = np.concatenate([np.arange(n) < c for n, c in zip(sizes, cases, strict=True)])
    found = compare(pd.Series(outcome.astype(float)), described_clusters(labels), seed=0)

    def chance(counts):
        return prod(map(comb, sizes, counts)) / comb(sum(sizes), sum(cases))

    def surprise(counts):
        return -chance(counts) if len(sizes) == 2 else np.sum(np.square(counts) / sizes)

    tables = [t for t in product(*(range(n + 1) for n in sizes)) if sum(t) == sum(cases)]
    exact = sum(chance(t) for t in tables if surprise(t) >= surprise(cases) - 1e-12)
    assert (found.test, found.p_value) == (test, pytest.approx(exact, abs=tolerance))


def test_holm_matches_statsmodels():
    p_values = [0.04, 0.001, 0.6, 0.012, 0.011, 0.9]
    tests = {str(p): Comparison(pd.DataFrame(), p_value=p) for p in [*p_values, None]}
    *corrected, untested = (comparison.p_holm for comparison in holm(tests).values())
    assert corrected == pytest.approx(multipletests(p_values, method="holm")[1])
    assert untested is None


def test_what_cannot_be_tested_gives_its_reason():
    clusters, ones = described_clusters(np.repeat([0, 1, 2], [10, 10, 2])), pd.Series(np.ones(22))
    assert "does not vary" in compare(ones, clusters, 0).undefined
    assert (
        "fewer than two" in compare(ones.cumsum()[:10].reindex(ones.index), clusters, 0).undefined
    )
    assert "fewer than two" in compare(ones * np.nan, clusters, 0).undefined
    assert "no event" in compare_survival(Survival(ones.cumsum(), 0 * ones), clusters).undefined


def test_rounding_follows_each_variable():
    table = pd.DataFrame(
        {"mean": [263358.03, 0.001234], "smd": [0.12345, -1e-9], "decimals": [-3, 4]}
    )
    assert published(table).to_dict("list") == {"mean": [263000, 0.0012], "smd": [0.123, 0]}
