"""The leaderboard and the gates."""

import csv
import io
import json
import re
import shutil
from statistics import fmean, stdev

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score, silhouette_score

from tests.support import QUICK, blobs, command, read_result


@pytest.fixture(scope="module")
def swept(tmp_path_factory):
    folder = tmp_path_factory.mktemp("swept")
    small = ("dataset.n=330", *QUICK)
    sweep = ("-m", "dataset=phenotypes,crescents", "algorithm=kmeans,dbscan", "seed=0,1")
    ran = command(*sweep, *small, cwd=folder)
    assert ran.code == 0, ran.err
    degenerate = ("algorithm=mean_shift", "algorithm.bandwidth=50")
    assert command(*degenerate, *small, cwd=folder).code == 0
    return folder, ran.out


@pytest.fixture
def cli(cli, workdir, swept):
    shutil.copytree(swept[0] / "mlruns", workdir / "mlruns", dirs_exist_ok=True)
    return cli


def check(cli, workdir, text):
    (workdir / "gates.yaml").write_text(text)
    return cli("check", "gates.yaml")


def test_a_sweep_shows_progress_and_ends_with_the_leaderboard(cli, swept):
    assert "[8/8]" in swept[1] and " ui" in swept[1]
    assert cli("leaderboard", "--dataset", "crescents").out in swept[1]


def test_the_leaderboard_averages_over_seeds(cli, swept):
    rows = json.loads(cli("leaderboard", "--format", "json").out)
    (row,) = (r for r in rows if (r["dataset"], r["algorithm"]) == ("crescents", "dbscan"))
    agreement = [
        read_result(f)["metrics"]["ari"] for f in swept[0].glob("results/crescents-dbscan*")
    ]
    assert (row["n_runs"], row["seeds"]) == (2, [0, 1])
    assert (row["ari"], row["ari_sd"]) == pytest.approx((fmean(agreement), stdev(agreement)))


def test_a_degenerate_run_is_last_and_unranked(cli):
    rows = json.loads(cli("leaderboard", "--format", "json", "--dataset", "phenotypes").out)
    assert [row["rank"] for row in rows] == [1, 2, None]
    assert (rows[-1]["silhouette"], rows[-1]["sizes"]) == (None, "330")
    assert "one_cluster" in rows[-1]["flags"]


def test_every_format_has_the_same_rows(cli):
    as_json = json.loads(cli("leaderboard", "--format", "json").out)
    as_csv = list(csv.DictReader(io.StringIO(cli("leaderboard", "--format", "csv").out)))
    assert [row["algorithm"] for row in as_csv] == [row["algorithm"] for row in as_json]
    assert cli("leaderboard", "--format", "markdown").out.count("| kmeans |") == 2


def test_other_settings_are_never_averaged_in(cli):
    assert cli("dataset=crescents", "algorithm=dbscan", "dataset.n=100", *QUICK).code == 0
    text = cli("leaderboard").out
    assert "crescents (n=100)" in text and "crescents (n=330)" in text


def test_without_a_store_nothing_is_created(tmp_path):
    ran = command("leaderboard", cwd=tmp_path)
    assert ran.code != 0 and "no runs yet" in ran.err
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("gate", "code", "message"),
    [
        ("algorithm: kmeans, metrics: {ari: {min: 0.5}}", 0, "1 of 1 checks passed"),
        ("algorithm: kmeans, over: mean, metrics: {ari: {min: 0.5, max: 1}}", 0, "mean ari"),
        ("algorithm: kmeans, metrics: {ari: {min: 1.1}}", 1, "FAIL phenotypes / kmeans: ari is"),
        ("algorithm: kmeans, metrics: {ari: {max: 0}}", 1, "seeds 0, 1 (max 0)"),
        ("algorithm: kmeans, where: {seed: 1}, metrics: {ari: {max: 0}}", 1, "for seed 1 "),
        ("algorithm: kmeans, min_runs: 3, metrics: {ari: {min: 0}}", 1, "2 of the 3 required"),
        ("algorithm: gmm, metrics: {ari: {min: 0}}", 1, "phenotypes / gmm: no run"),
        ("algorithm: mean_shift, metrics: {silhouette: {max: 1}}", 1, "silhouette is undefined"),
        ("algorithm: kmeans, metrics: {silhuette: {min: 0}}", 1, "Did you mean 'silhouette'?"),
        ("algorithm: mean_shift, without_flags: [one_cluster]", 1, "one_cluster is set"),
        (
            "algorithm: kmeans, metrics: {cluster_1/stability: {min: 0.5}}",
            0,
            "cluster_1/stability is",
        ),
        ("algorithm: kmeans, metrics: {cluster_9/size: {min: 1}}", 1, "is undefined"),
        ("algorithm: kmeans, metrics: {ari: {no_worse_than: dbscan}}", 0, "of dbscan, at worst"),
        ("algorithm: dbscan, metrics: {ari: {no_worse_than: kmeans}}", 1, "of kmeans, at worst"),
        ("algorithm: dbscan, metrics: {ari: {no_worse_than: kmeans, margin: 1}}", 0, "margin 1"),
        ("algorithm: kmeans, metrics: {ari: {no_worse_than: gmm}}", 1, "no run of gmm"),
        ("algorithm: kmeans, metrics: {ari: {no_worse_than: mean_shift}}", 1, "no ari for seed 1"),
        ("algorithm: kmeans, metrics: {ari: {no_worse_than: kmeans}}", 2, "with itself"),
        ("metrics: {n_clusters: {no_worse_than: kmeans}}", 2, "cannot be 'n_clusters'"),
        ("metrics: {ari: {margin: 0.1}}", 2, "needs no_worse_than or baseline"),
        ("metrics: {ari: {baseline: absent.json}}", 2, "Cannot read the baseline"),
        ("metrics: {ari: {baseline: gates.yaml}}", 2, "is not the output of"),
        ("algorithm: kmeans", 2, "checks nothing"),
        ("algoritm: kmeans, metrics: {ari: {min: 0}}", 2, "Did you mean 'algorithm'?"),
        ("metrics: {ari: {minimum: 0}}", 2, "ari.minimum"),
        ("metrics: {ari: 0.5}", 2, "needs a limit"),
        ("metrics: {ari: {min: .nan}}", 2, "must be a number"),
        ("metrics: {ari: {min: 0}, ari: {max: 1}}", 2, "appears twice"),
    ],
)
def test_gates(cli, workdir, gate, code, message):
    checked = check(cli, workdir, f"gates:\n- {{dataset: phenotypes, {gate}}}\n")
    assert checked.code == code
    assert message in checked.out + checked.err


@pytest.mark.parametrize(("metric", "better"), [("ari", 1), ("davies_bouldin", -1)])
def test_a_gate_against_a_saved_leaderboard(cli, workdir, metric, better):
    saved = json.loads(cli("leaderboard", "--format", "json").out)
    gates = (
        f"gates: [{{algorithm: kmeans, metrics: {{{metric}: {{baseline: b.json, margin: 0.02}}}}}}]"
    )
    for gain, code in [(-0.5, 0), (0.019, 0), (0.021, 1)]:
        rows = [row | {metric: (row[metric] or 0) + better * gain} for row in saved]
        (workdir / "b.json").write_text(json.dumps(rows))
        assert check(cli, workdir, gates).code == code
    (workdir / "b.json").write_text(json.dumps([r for r in saved if r["dataset"] == "crescents"]))
    assert "FAIL phenotypes / kmeans: b.json has 0 rows" in check(cli, workdir, gates).out


def test_a_board_can_be_ordered_by_the_truth_and_says_so(cli):
    rows = json.loads(cli("leaderboard", "--by", "ari", "--format", "json").out)
    for dataset in ("phenotypes", "crescents"):
        agreement = [row["ari"] for row in rows if row["dataset"] == dataset]
        assert agreement == sorted(agreement, reverse=True)
    assert all(row["uses_truth"] for row in rows)
    assert "which uses the truth" in cli("leaderboard", "--by", "ari").out
    assert "Did you mean 'ari'?" in cli("leaderboard", "--by", "arri").err


def test_the_overall_board_in_every_format(cli):
    rows = json.loads(cli("leaderboard", "--overall", "--by", "ari", "--format", "json").out)
    assert {r["algorithm"]: r["n_datasets"] for r in rows} == {
        "kmeans": 2,
        "dbscan": 2,
        "mean_shift": 1,
    }
    assert rows[-1]["algorithm"] == "mean_shift" and rows[-1]["mean_rank"] == 3
    for style in ("text", "markdown", "csv"):
        assert "mean_shift" in cli("leaderboard", "--overall", "--format", style).out


def test_a_board_names_the_methods_that_were_tuned_on_what_ranks_them(cli):
    assert "favoured" not in cli("leaderboard").out
    assert "favoured: kmeans." in cli("leaderboard", "--by", "silhouette").out
    assert cli("dataset=crescents", "algorithm=auto", *QUICK).code == 0
    assert "favoured: auto." in cli("leaderboard", "--dataset", "crescents").out


def test_another_sample_size_is_another_board(cli):
    assert cli("dataset=crescents", "algorithm=kmeans", "protocol.max_rows=100", *QUICK).code == 0
    rows = json.loads(cli("leaderboard", "--format", "json", "--dataset", "crescents").out)
    assert [row["board"] for row in rows] == [
        f"crescents (max_rows={n})" for n in (100, 3000, 3000)
    ]


def test_ready_made_labels_are_scored_beside_the_methods(cli, workdir):
    X, truth = blobs(0, n=150)
    paper = np.array(["A", "B", "C"], object)[np.where(np.arange(150) < 30, 0, truth)]
    from_r = np.where(np.arange(150) % 10, truth + 1, -1)
    table = pd.DataFrame(X).add_prefix("x").assign(truth=truth, paper=paper, from_r=from_r)
    table.loc[:4, "paper"] = None
    table.to_csv("t.csv", index=False)
    data = ("dataset=table", "dataset.path=t.csv", "dataset.truth=truth", "preprocess=raw")
    sweep = ("-m", *data, "dataset.given=[paper,from_r]", "algorithm=kmeans,given", *QUICK)
    assert (done := cli(*sweep, "protocol.max_rows=100")).code == 0, done.err
    rows = json.loads(cli("leaderboard", "--format", "json", "--dataset", "t").out)
    found = {row["method"]: row for row in rows}
    assert len(found) == 3 and len({row["board"] for row in rows}) == 1
    for column, labels in {"paper": table["paper"].factorize()[0], "from_r": from_r}.items():
        row, kept = found[f"given (column={column})"], labels >= 0
        assert row["ari"] == pytest.approx(adjusted_rand_score(truth, labels))
        assert row["silhouette"] == pytest.approx(silhouette_score(X[kept], labels[kept]), abs=1e-5)
        assert row["stability"] is None
    assert all(len(read_result(f)["features"]) == 3 for f in workdir.glob("results/t-*"))
    for folder in workdir.glob("results/t-given-*"):
        page = (folder / "report.html").read_text(encoding="utf-8")
        assert "made elsewhere" in page and not re.search("We (clustered|used)|The search", page)
        assert "made elsewhere" in " ".join(cli("assign", folder, "t.csv").out.split())
    table.assign(paper=truth).to_csv("t.csv", index=False)
    assert "skipped" not in cli(*sweep, "protocol.max_rows=100").out


@pytest.mark.parametrize("text", ["", "gates: []", "gates: 3", "gates: [", "gate: [{}]"])
def test_a_gates_file_that_checks_nothing_fails(cli, workdir, text):
    assert check(cli, workdir, text).code == 2


def test_the_label_free_score_puts_the_right_method_first(cli):
    first, second = json.loads(cli("leaderboard", "--format", "json", "--dataset", "crescents").out)
    assert (first["algorithm"], second["algorithm"]) == ("dbscan", "kmeans")
    assert first["silhouette"] < second["silhouette"] and first["ari"] > second["ari"]


def test_a_single_population_has_no_winner(cli, workdir):
    null = ("dataset=gaussian_null", "dataset.n=100", "dataset.n_features=3")
    sweep = cli("-m", *null, "algorithm=kmeans,auto", *QUICK)
    assert "no partition below is a finding" in sweep.out
    assert "No groups were found" in sweep.out and "one population" not in sweep.out
    rows = json.loads(cli("leaderboard", "--format", "json", "--dataset", "gaussian_null").out)
    assert [(row["verdict"], row["rank"]) for row in rows] == [("none", None)] * 2
    failed = check(cli, workdir, "gates: [{dataset: gaussian_null, verdict: clusters}]")
    assert failed.code == 1 and "verdict is none" in failed.out
