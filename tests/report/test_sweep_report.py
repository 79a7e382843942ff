"""A sweep's report and its summary run, from a real store."""

import io
import json
import re
import shutil
from pathlib import Path
from urllib.parse import parse_qs, unquote, urlsplit

import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

from harness.cli.main import main
from harness.cli.stored import stored_runs
from harness.store.tracking.location import Location
from harness.store.tracking.store import Store
from tests.support import QUICK, read_result


def write_report(output="results/report.html"):
    assert main(["report", "-o", output]) == 0
    return Path(output)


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
    board, (summary,) = cli("leaderboard").out, summaries()
    write_report()
    assert cli("-m", "algorithm=kmeans", "seed=1,0", *QUICK).code == 0
    assert [run.run_id for run in summaries()] == [summary.run_id]
    assert cli("leaderboard").out == board
    link = re.search(r"\(#/compare-runs\?(.*)\)", summary.tags["mlflow.note.content"])[1]
    ranked = {run.run_id for run in stored_runs(None)} - {summary.run_id}
    assert set(json.loads(parse_qs(link)["runs"][0])) == ranked


def test_a_sweep_writes_its_report_with_the_answer_first(cli, workdir, opened):
    data = ("dataset=blobs", "dataset.n=90", "dataset.separation=2,5,9")
    done = cli("-m", *data, "algorithm=kmeans,hdbscan", "seed=0,1", "output=out", *QUICK)
    assert "Report: out/report.html" in done.out and "Overall on 3 data sets" in done.out
    page = opened(Path("out/report.html"))
    assert "best mean rank" in page.inner_text("h1 + h2 + p")
    assert page.get_by_alt_text("Critical-difference plot").count() == 2
    assert page.get_by_alt_text("Scores against dataset.separation").count() == 1

    def targets(page):
        links = page.eval_on_selector_all(".leaderboard a", "all => all.map(a => a.href)")
        return {Path(unquote(urlsplit(link).path)) for link in links}

    assert targets(page) == set(workdir.glob("out/*/report.html")) and len(targets(page)) == 12
    elsewhere = targets(opened(write_report("elsewhere.html")))
    assert len(elsewhere) == 12 and all(file.is_file() for file in elsewhere)

    table = Store(Location.of()).artifact(summaries()[0].run_id, "tables/curves.csv")
    drawn = pd.read_csv(io.BytesIO(table)).query("metric == 'ari' and method == 'kmeans'")
    records = [read_result(folder) for folder in workdir.glob("out/*kmeans*")]
    runs = pd.DataFrame(
        {"x": r["config"]["dataset"]["separation"], "ari": r["metrics"]["ari"]} for r in records
    )
    expected = runs.groupby("x")["ari"].agg(["mean", "std"]).reset_index()
    assert drawn[["x", "mean", "sd"]].to_numpy() == pytest.approx(expected.to_numpy(), abs=1e-8)


def test_a_sweep_without_groups_has_no_winner(cli, opened):
    data = ("dataset=gaussian_null", "dataset.n=100", "dataset.n_features=3")
    assert cli("-m", *data, "algorithm=kmeans,agglomerative", *QUICK).code == 0
    page = opened(write_report())
    assert "No evidence of clusters" in page.inner_text("#answers")
    assert "ranks first" not in page.inner_text("body")
    assert page.locator(".leaderboard td:first-child").all_inner_texts() == ["-", "-"]


def test_only_a_sweep_report_is_overwritten(cli):
    assert "no finished run" in cli("report").err
    assert cli("algorithm=kmeans", *QUICK, "output=out").code == 0
    own = Path("out/report.html").read_bytes()
    assert "not a sweep's report" in cli("report", "-o", "out").err
    assert "Report: out/sweep-" in cli("-m", "algorithm=kmeans", *QUICK, "output=out").out
    assert Path("out/report.html").read_bytes() == own
    assert write_report("new/all.html").read_bytes() == write_report("new/all.html").read_bytes()


def test_lost_artifacts_are_told_and_the_rest_is_reported(cli):
    assert cli("-m", "algorithm=kmeans,agglomerative", *QUICK).code == 0
    shutil.rmtree(Location.of().artifacts)
    page = write_report("again.html").read_text(encoding="utf-8")
    assert "could not give the files of 2 runs" in page
    assert "agglomerative" in page
