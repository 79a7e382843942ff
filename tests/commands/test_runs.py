"""One run or a sweep from the command line, and what arrives in a real MLflow store."""

import subprocess
import sys
from pathlib import Path

import pytest
from mlflow import MlflowClient

from harness.store.tracking.location import Location
from tests.support import QUICK, ROOT, command, read_result

KMEANS = ("algorithm=kmeans", *QUICK)


def stored():
    client = MlflowClient(Location.of().uri)
    experiments = [experiment.experiment_id for experiment in client.search_experiments()]
    return client, client.search_runs(experiments, "tags.algorithm != ''")


def artifacts(client, run, folder):
    return {Path(item.path).stem for item in client.list_artifacts(run.info.run_id, folder)}


def test_a_run_logs_what_is_needed_to_judge_and_repeat_it(cli, workdir):
    assert cli("dataset=phenotypes", *KMEANS, "seed=4", "output=out").code == 0
    client, (run,) = stored()
    metrics, params, tags = run.data.metrics, run.data.params, run.data.tags
    assert run.info.status == "FINISHED"
    assert run.info.run_name == "phenotypes / kmeans / seed 4"
    assert (tags["dataset"], tags["algorithm"], tags["flags"]) == ("phenotypes", "kmeans", "")
    assert tags["version.numba"] and len(params["data_digest"]) == 32
    assert (params["seed"], params["n_clusters"], params["dataset.n"]) == ("4", "3", "400")
    assert read_result("out")["metrics"].items() <= metrics.items()
    assert {
        "silhouette", "n_negative", "dunn", "calinski_harabasz", "ari", "nmi", "stability",
        "stability_min", "n_clusters", "noise_fraction", "seconds/fit",
    } <= metrics.keys()  # fmt: skip
    assert not [name for name in metrics if name.startswith("cluster_")]
    (dataset,) = (given.dataset for given in run.inputs.dataset_inputs)
    assert (dataset.name, dataset.digest) == ("phenotypes", params["data_digest"])
    history = client.get_metric_history(run.info.run_id, "trial_score")
    scores = [trial["score"] for trial in read_result("out")["trials"]]
    assert [point.value for point in sorted(history, key=lambda point: point.step)][:9] == scores
    assert metrics["trial_score"] == max(scores) != scores[-1]
    assert {"config", "result", "labels", "clusters"} <= artifacts(client, run, None)
    assert "trials" in artifacts(client, run, "tables")
    plots = {"pca", "silhouette", "stability", "tuning", "elbow_and_gap"}
    assert plots <= artifacts(client, run, "plots")
    assert {path.name for path in workdir.iterdir()} == {"mlruns", "out"}


@pytest.mark.parametrize(
    ("name", "plot"), [("dbscan", "k_distance"), ("agglomerative", "dendrogram")]
)
def test_an_algorithm_gets_its_own_plot(cli, name, plot):
    assert cli("dataset=crescents", f"algorithm={name}", *QUICK).code == 0
    client, (run,) = stored()
    assert plot in artifacts(client, run, "plots")


def test_undefined_scores_are_absent_with_the_reason(cli):
    ran = cli("algorithm=dbscan", "algorithm.eps=100", *QUICK, "output=out")
    assert ran.code == 0
    assert "None of the" in ran.out
    _, (run,) = stored()
    assert "no_valid_trial" in run.data.tags["flags"]
    assert not {"silhouette", "dunn", "stability"} & run.data.metrics.keys()
    assert "fewer than two clusters" in read_result("out")["undefined"]["silhouette"]


@pytest.mark.parametrize("name", sorted(file.stem for file in (ROOT / "conf/preprocess").iterdir()))
def test_every_preparation_runs(cli, name):
    method = ("algorithm=kmedoids", "algorithm.n_clusters=3")
    assert cli("dataset.n=90", f"preprocess={name}", *method, *QUICK, "output=out").code == 0
    assert read_result("out")["metrics"]["n_clusters"] == 3


def test_a_data_set_brings_its_own_preparation(cli):
    assert "pca: 10" in cli("dataset=subtypes", "--cfg", "job").out
    assert "pca: 3" in cli("dataset=subtypes", "preprocess.pca=3", "--cfg", "job").out
    hcv = cli("dataset=hcv", "preprocess=pca", "--cfg", "job").out
    assert "transform: log1p\n  scale: standard\n  pca: 0.9" in hcv


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("algorithm=kmean", "Did you mean 'kmeans'?"),
        ("dataset=phenotype", "Did you mean 'phenotypes'?"),
        ("algoritm=kmeans", "Did you mean 'algorithm'?"),
        ("algorithm=kmeans algorithm.n_cluster=3", "Did you mean 'n_clusters'?"),
        ("algorithm=kmeans algorithm.n_clusters=0", "at least 1, not 0"),
        ("algorithm=kmeans algorithm.n_clusters=two", "whole number"),
        ("algorithm=kmeans algorithm.n_clusters=500", "more than the number of rows"),
        ("algorithm=kmeans algorithm.objective=ari", "algorithm.objective cannot be 'ari'"),
        ("algorithm=kmeans algorithm.space.n_clusters.high=1", "must not be above"),
        ("algorithm=dbscan algorithm.eps=-1", "eps must be above 0"),
        ("algorithm=dbscan algorithm.eps=nan", "eps must be a number"),
        ("algorithm=fuzzy_cmeans algorithm.m=1", "m must be above 1"),
        ("algorithm=agglomerative algorithm.linkage=wart", "Did you mean 'ward'?"),
        ("preprocess.scale=standart", "Did you mean 'standard'?"),
        ("preprocess.pca=9", "more than the data's 4 components"),
        ("preprocess.pca=1.5", "count of components"),
        ("protocol.n_resample=5", "Did you mean 'protocol.n_resamples'?"),
        ("protocol=3", "protocol"),
        ("seed=-1", "seed must be"),
        ("seed=0,1", "Put -m"),
        ("dataset.n=3", "at least 10"),
        ("dataset.n=1000000000", "past the limit"),
        ("dataset.path=x.csv", "add dataset=table"),
        ("dataset=table", "dataset.path"),
        ("dataset=table dataset.path=absent.csv", "absent.csv"),
        ("dataset=table dataset.exclude=[a", "Close each bracket"),
        ("leaderbord", "Did you mean 'leaderboard'?"),
        ("leaderboard --format xml", "invalid choice"),
        ("check absent.yaml", "absent.yaml"),
        ("--config-dir absent", "no folder absent"),
    ],
)
def test_a_mistake_gets_one_clear_message(cli, workdir, arguments, message):
    failed = cli(*arguments.split())
    assert failed.code != 0
    assert failed.err.startswith("error: ") and failed.err.count("\n") == 1
    assert message in failed.err
    assert not list(workdir.glob("results/*"))


@pytest.mark.parametrize("arguments", ["--help", "algorithm=kmeans algorithm.n_clusters=0"])
def test_help_and_mistakes_import_neither_mlflow_nor_numba(tmp_path, arguments):
    script = (
        "import atexit, sys; from harness.cli.main import main;"
        "atexit.register(lambda: print({'mlflow', 'numba'} & set(sys.modules)));"
        f"main({arguments.split()})"
    )
    ran = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True)
    assert ran.stdout.endswith(b"set()\n")
    assert not list(tmp_path.iterdir())


def test_a_failing_job_does_not_lose_the_rest(cli):
    sweep = cli("-m", *KMEANS, "algorithm.n_clusters=0,500,3,4")
    assert sweep.code == 1
    assert "at least 1" in sweep.err and "more than the number of rows" in sweep.err
    assert "kmeans (n_clusters=3)" in sweep.out and "kmeans (n_clusters=4)" in sweep.out
    assert sorted(run.info.status for run in stored()[1]) == ["FAILED", "FINISHED", "FINISHED"]


def test_an_algorithm_plugs_in_with_one_file(cli, workdir):
    (workdir / "mine/algorithm").mkdir(parents=True)
    (workdir / "mine/algorithm/birch.yaml").write_text(
        "estimator: {_target_: sklearn.cluster.Birch}\nspace:\n  n_clusters: {low: 2, high: 8}\n"
    )
    birch = ("--config-dir", "mine", "dataset=subtypes", "dataset.n=200", "algorithm=birch", *QUICK)
    assert cli(*birch, "output=tuned").code == 0
    assert read_result("tuned")["params"] == {"n_clusters": 4}
    assert cli(*birch, "algorithm.n_clusters=2", "output=fixed").code == 0
    assert read_result("fixed")["trials"] == []
    assert "'threshold' parameter" in cli(*birch, "algorithm.threshold=-1").err


def test_a_data_set_plugs_in_with_one_function(cli, workdir):
    (workdir / "mine/dataset").mkdir(parents=True)
    (workdir / "mine/dataset/flowers.yaml").write_text("_target_: my_flowers.load\n")
    (workdir / "mine/my_flowers.py").write_text(
        "import harness\nfrom sklearn.datasets import load_iris\n\n"
        "def load():\n    X, y = load_iris(return_X_y=True, as_frame=True)\n"
        "    return harness.Cohort('flowers', X, truth=y)\n"
    )
    assert cli("--config-dir", "mine", "dataset=flowers", *KMEANS, "output=out").code == 0
    assert read_result("out")["metrics"]["ari"] > 0.5


def test_it_runs_where_the_terminal_is_ascii(workdir):
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    ran = command("-m", *KMEANS, "dataset.n=60", "seed=0,1", cwd=workdir, env=ascii_only)
    assert (ran.code, ran.err) == (0, "")
    assert "kmeans" in ran.out
