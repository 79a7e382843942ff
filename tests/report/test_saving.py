"""A result is a plain value, and its folder is enough to make its report again."""

import copy
import json
import pickle
import shutil

import numpy as np
import pytest

import harness
from tests.support import QUICK, blobs, read_result

SMALL = {"dpi": 40}


def contents(folder):
    files = (file for file in folder.rglob("[!.]*") if file.is_file())
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in files}


@pytest.mark.parametrize("algorithm", ["auto", "agglomerative", "dbscan", "mean_shift", "gmm"])
def test_a_result_can_be_pickled_and_copied(evaluate, algorithm):
    X = blobs(0, n=60)[0]
    result = evaluate(X, algorithm)
    shown, advice = result._repr_html_(), result.advice
    for twin in (pickle.loads(pickle.dumps(result)), copy.deepcopy(result)):
        assert twin._repr_html_() == shown
        assert np.array_equal(twin.advice.within, advice.within)
        assert np.array_equal(harness.assign(twin, X[:9]).labels, result.labels[:9])


def test_assignments_keep_the_index(evaluate, patients):
    table = patients.set_axis(patients.index[::-1] + 1000)
    result = evaluate(table, n_clusters=3)
    assert table.join(result.assignments)["cluster"].tolist() == result.labels.tolist()


def test_save_writes_what_a_command_writes(cli, workdir, patients):
    patients.to_csv("table.csv", index=False)
    settings = ("dataset=table", "dataset.path=table.csv", "dataset.outcomes=[died,stay]")
    assert cli(*settings, "algorithm=agglomerative", *QUICK, "output=command").code == 0
    protocol = {"n_resamples": 5, "gap_references": 2}
    result = harness.evaluate(
        patients, "agglomerative", outcomes=["died", "stay"], protocol=protocol
    )
    ours, theirs = contents(result.save("program", figures=SMALL)), contents(workdir / "command")
    assert ours.keys() == theirs.keys()
    for name in ("assignments.csv", "tables/table_one.csv", "plots/dendrogram.png"):
        assert ours[name] == theirs[name]
    assert read_result("program").keys() == read_result("command").keys()
    assert read_result("program")["metrics"] == pytest.approx(read_result("command")["metrics"])


def test_save_leaves_another_run_alone(evaluate, tmp_path):
    X = blobs(0, n=60)[0]
    first = evaluate(X, n_clusters=3)
    before = contents(first.save(tmp_path, figures=SMALL))
    with pytest.raises(harness.HarnessError, match="not from this run"):
        evaluate(X, n_clusters=2).save(tmp_path, figures=SMALL)
    assert contents(first.save(tmp_path, figures=SMALL)) == before


@pytest.mark.parametrize("algorithm", ["agglomerative", "dbscan", "auto"])
def test_the_report_is_made_again_from_the_folder(evaluate, patients, tmp_path, algorithm):
    roles = {"outcomes": ["died", "stay"], "survival": {"time": "days", "event": "event"}}
    result = evaluate(patients, algorithm, truth="ward", preprocess={"pca": 2}, **roles)
    before = contents(result.save(tmp_path, figures=SMALL))
    json.loads(before["findings.json"], parse_constant=pytest.fail)
    shutil.rmtree(tmp_path / "plots")
    shutil.rmtree(tmp_path / "tables")
    (tmp_path / "report.html").unlink()
    harness.rewrite_report(tmp_path)
    assert contents(tmp_path) == before


def test_a_folder_without_findings_says_so(tmp_path):
    with pytest.raises(harness.HarnessError, match=r"has no findings\.json"):
        harness.rewrite_report(tmp_path)
    (tmp_path / "findings.json").write_text('{"format_version": 1, "findings": {}}')
    with pytest.raises(harness.HarnessError, match="damaged"):
        harness.rewrite_report(tmp_path)
