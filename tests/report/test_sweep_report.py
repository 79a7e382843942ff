"""A sweep's report and its summary run, from a real store."""

import io
import json
import re
import shutil
from argparse import Namespace
from pathlib import Path
from urllib.parse import parse_qs

import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

from harness.cli.report import report
from harness.cli.stored import stored_runs
from harness.core.errors import HarnessError
from harness.report.sweep import log_summary, members, sweep_files
from harness.store.tracking.location import Location
from harness.store.tracking.store import Store
from tests.support import QUICK, read_result

EXPERIMENT = "cluster-harness"


def write_report(output=None):
    report(Namespace(experiment=None, dataset=None, output=output and Path(output)))
    return Path(output or "results/report.html")


def summaries():
    return [run for run in stored_runs(None) if "algorithm" not in run.tags]


def test_methods_and_preparations_are_compared_from_the_store(cli, workdir, patients, opened):
    patients.iloc[:, :3].to_csv("cohort.csv", index=False)
    sweep = ("algorithm=kmeans,agglomerative", "preprocess=default,complete_cases")
    data = ("dataset=table", "dataset.path=cohort.csv", "algorithm.n_clusters=5")
    assert cli("-m", *data, *sweep, *QUICK).code == 0
    labels = {}
    for file in workdir.glob("results/*/assignments.csv"):
        record = read_result(file.parent)
        key = record["algorithm"], record["config"]["preprocess"]["impute"]
        labels[key] = pd.read_csv(file)["cluster"]
    shutil.rmtree("results")

    page = opened(write_report())
    assert page.locator(".leaderboard tbody").count() == 4
    assert page.locator(".figures img").count() == 4
    assert page.get_by_alt_text("The linkages side by side").count() == 2
    assert "impute: median → complete" in page.inner_text(".preparation")

    store, summary = Store(Location.of()), summaries()[0]
    pairs, changes = (
        pd.read_csv(io.BytesIO(store.artifact(summary.run_id, f"tables/{name}.csv")))
        for name in ("agreement", "preparation")
    )
    complete = patients["albumin"].notna()
    for row in pairs.itertuples():
        impute = re.search("impute=(\\w+)", row.board)[1]
        rows = complete | (impute == "median")
        expected = adjusted_rand_score(
            *(labels[name, impute][rows] for name in (row.method, row.other))
        )
        assert row.ari == pytest.approx(expected, abs=5e-4)
    assert len(changes) == 2
    for row in changes.itertuples():
        both = (labels[row.method, impute][complete] for impute in ("median", "complete"))
        assert row.ari == pytest.approx(adjusted_rand_score(*both), abs=5e-4)
        assert row.n_rows == complete.sum()


def test_the_summary_is_logged_once_and_never_ranked(cli):
    assert cli("-m", "algorithm=kmeans", "seed=0,1", *QUICK).code == 0
    board, store = cli("leaderboard").out, Store(Location.of())
    log_summary(store, EXPERIMENT, stored_runs(None))
    (summary,) = summaries()
    write_report()
    log_summary(store, EXPERIMENT, stored_runs(None)[::-1])
    assert [run.run_id for run in summaries()] == [summary.run_id]
    assert cli("leaderboard").out == board
    link = re.search(r"\(#/compare-runs\?(.*)\)", summary.tags["mlflow.note.content"])[1]
    assert set(json.loads(parse_qs(link)["runs"][0])) == {
        r.run_id for r in members(stored_runs(None))
    }


def test_a_sweep_without_groups_has_no_winner(cli, opened):
    data = ("dataset=gaussian_null", "dataset.n=100", "dataset.n_features=3")
    assert cli("-m", *data, "algorithm=kmeans,agglomerative", *QUICK).code == 0
    page = opened(write_report())
    assert "No evidence of clusters" in page.inner_text("#answers")
    assert "ranks first" not in page.inner_text("body")
    assert page.locator(".leaderboard td:first-child").all_inner_texts() == ["-", "-"]


def test_only_a_sweep_report_is_overwritten(cli):
    with pytest.raises(HarnessError, match="no finished run"):
        write_report()
    assert cli("algorithm=kmeans", *QUICK, "output=out").code == 0
    own = Path("out/report.html").read_bytes()
    with pytest.raises(HarnessError, match="not a sweep's report"):
        write_report("out")
    assert Path("out/report.html").read_bytes() == own
    assert write_report("new/all.html").read_bytes() == write_report("new/all.html").read_bytes()


def test_lost_artifacts_are_told_and_the_rest_is_reported(cli):
    assert cli("-m", "algorithm=kmeans,agglomerative", *QUICK).code == 0
    runs = members(stored_runs(None))
    shutil.rmtree(Location.of().artifacts)
    page = sweep_files(Store(Location.of()), runs)["report.html"].decode()
    assert "could not give the files of 2 runs" in page
    assert "agglomerative" in page
