"""From a user's file to assignments, and on to new rows."""

import json
import re
import shlex
import shutil

import numpy as np
import pandas as pd
import pytest

import harness
from harness.cohorts import generated
from harness.metrics import ari
from tests.support import ALGORITHMS, NO_RESAMPLES, QUICK, ROOT, read_result

AWKWARD = ROOT / "tests/tables/awkward"
KMEANS = ("algorithm=kmeans", *QUICK)


def cohort(seed=0, n=150):
    made = generated.phenotypes(n, seed)
    frame = made.features.round(2).assign(sex=np.random.default_rng(seed).choice(["F", "M"], n))
    frame.insert(0, "patient_id", [f"{7_310_000 + 13 * i:09d}" for i in range(n)])
    return frame


def run_on(cli, frame, *settings, name="cohort.csv"):
    frame.to_csv(name, index=False)
    ran = cli("dataset=table", f"dataset.path={name}", "output=out", *settings)
    assert ran.code == 0, ran.err
    return ran


def assignments(folder="out"):
    return pd.read_csv(f"{folder}/assignments.csv", dtype={"patient_id": str})


def test_every_row_comes_back_in_order_with_its_id(cli):
    frame = cohort()
    frame.loc[5, ["glucose", "crp", "albumin", "wbc"]] = np.nan
    ran = run_on(cli, frame, "algorithm=fuzzy_cmeans", *QUICK)
    table = assignments()
    assert table["patient_id"].tolist() == frame["patient_id"].tolist()
    assert table.loc[5, ["cluster", "status", "reason"]].tolist() == [
        -1,
        "unassigned",
        "no measurement",
    ]
    assert table["silhouette"].mean() == pytest.approx(read_result("out")["metrics"]["silhouette"])
    assert table.filter(like="membership").drop(5).sum(axis=1).to_numpy() == pytest.approx(1)
    assert all(name in ran.out for name in frame)
    from_python = harness.evaluate(frame, "fuzzy_cmeans", protocol=NO_RESAMPLES)
    assert np.array_equal(from_python.labels, table["cluster"])


@pytest.mark.parametrize("name", ["my cohort (2), [final].csv", "données=${x}.csv", "it's.csv"])
def test_any_path_works_as_typed(cli, name):
    run_on(cli, cohort(), *KMEANS, name=name)
    assert read_result("out")["n_rows"] == 150


def test_columns_can_be_named_as_typed(cli):
    frame = cohort().rename(columns={"crp": "CRP (mg/L)", "wbc": "Créatinine", "sex": "Sexe é"})
    run_on(cli, frame, *KMEANS, "dataset.exclude=[CRP (mg/L), Créatinine]", "dataset.truth=Sexe é")
    assert list(read_result("out")["features"]) == ["glucose", "albumin"]


def test_formulas_stay_text_in_exports(cli, workdir):
    frame = cohort().rename(columns={"patient_id": "=2+2", "crp": "=1+1"})
    frame.loc[:2, "=2+2"] = ["=1+1", "@SUM(A1)", "-5"]
    run_on(cli, frame, *KMEANS, "dataset.id='=2+2'")
    assert cli("assign", "out", "cohort.csv", "-o", "again").code == 0
    assert assignments()["'=2+2"][:3].tolist() == ["'=1+1", "'@SUM(A1)", "-5"]
    for file in [*workdir.glob("out/**/*.csv"), *workdir.glob("again/**/*.csv")]:
        assert not re.search(r'(^|,)"?[=@]', file.read_text(), re.MULTILINE), file


def test_no_id_or_cell_value_reaches_mlflow(cli, workdir):
    frame = cohort()
    frame.loc[[3, 4], "patient_id"] = "SECRET-ID-77"
    frame.loc[7, "glucose"], frame.loc[8, "sex"] = 98765.4321, "RARE-LEVEL"
    assert "SECRET-ID-77" in run_on(cli, frame, *KMEANS).out
    frame.astype({"crp": object}).assign(crp=["TYPED-NOTE", *frame["crp"][1:]]).to_csv("bad.csv")
    assert "TYPED-NOTE" in cli("dataset=table", "dataset.path=bad.csv", *KMEANS).err
    stored = b"".join(file.read_bytes() for file in workdir.glob("mlruns/**/*") if file.is_file())
    assert b"glucose" in stored
    for private in (
        "SECRET-ID",
        "RARE-LEVEL",
        "TYPED-NOTE",
        "98765.4",
        "98,765",
        *frame["patient_id"],
    ):
        assert private.encode() not in stored, private


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("rows", ["protocol.max_rows=3000", "protocol.max_rows=100"])
def test_assigning_the_training_file_returns_its_labels(cli, algorithm, rows):
    frame = cohort()
    frame.loc[::11, "crp"], frame.loc[2, "wbc"] = np.nan, 30
    run_on(cli, frame, f"algorithm={algorithm}", rows, *QUICK, "protocol.gap_references=0")
    assert cli("assign", "out/model", "cohort.csv", "--output", "again").code == 0
    columns = ["patient_id", "cluster", "status"]
    assert assignments("again")[columns].equals(assignments()[columns])


def test_new_rows_are_read_as_the_training_rows_were(cli):
    frame = cohort()
    frame.loc[0, "crp"] = -999
    run_on(cli, frame, *KMEANS, "dataset.missing={3:-999}", "preprocess=log")
    new = frame[:4].assign(sex=frame["sex"][:4].str.lower()).iloc[:, ::-1]
    new.loc[2, "glucose"], new.loc[3, "sex"] = 90_000, "other"
    new.to_csv("new.csv", index=False, sep=";", decimal=",")
    ran = cli("assign", "out", "new.csv", "output=new")
    assert "2 unassigned (unlike any row seen)" in ran.out
    assert assignments("new")["cluster"].tolist() == [*assignments()["cluster"][:2], -1, -1]
    new.drop(columns="wbc").to_csv("new.csv", index=False)
    assert "lack column 'wbc'" in cli("assign", "out", "new.csv").err


def test_replication_tells_a_like_cohort_from_one_without_groups(cli):
    run_on(cli, cohort(n=400), *KMEANS)
    cohort(seed=1, n=400).to_csv("like.csv", index=False)
    assert "3 of 3 clusters replicate" in cli("assign", "out", "like.csv", "-o", "like").out
    assert ari(generated.phenotypes(400, 1).truth, assignments("like")["cluster"]) > 0.85
    rng = np.random.default_rng(0)
    cohort(seed=1, n=400).apply(rng.permutation).to_csv("unlike.csv", index=False)
    assert cli("assign", "out", "unlike.csv", "-o", "unlike").code == 0
    assert (
        read_result("unlike")["replication"]["ari"]
        < 0.6
        < read_result("like")["replication"]["ari"]
    )


def test_assign_from_python():
    result = harness.evaluate(cohort(), "dbscan", protocol=NO_RESAMPLES)
    assert np.array_equal(harness.assign(result, cohort()).labels, result.labels)
    assert harness.assign(result, cohort()[:1]).replication is None


def test_a_model_that_cannot_be_read_is_named(cli, workdir):
    run_on(cli, cohort(), *KMEANS)
    assert "no saved model" in cli("assign", "mlruns", "cohort.csv").err
    assert "not from this run" in cli("assign", "out", "cohort.csv", "-o", "out").err
    np.savez("out/model/arrays.npz", rows=np.array([{"needs": "pickle"}]))
    assert "damaged" in cli("assign", "out", "cohort.csv").err
    card = workdir / "out/model/model.json"
    card.write_text(json.dumps(json.loads(card.read_text()) | {"format_version": 99}))
    assert "format version 99" in cli("assign", "out", "cohort.csv").err


@pytest.mark.parametrize(
    ("name", "settings", "told"),
    [
        ("constant_and_empty_columns", [], ["dilution", "troponin"]),
        ("more_columns_than_rows", [], ["outnumber"]),
        ("detection_limits", [], ["6 cells", "4 cells"]),
        ("numeric_patient_id", [], ["patient_id"]),
        ("sentinel_and_inf", ["dataset.missing=[-999]"], ["Infinite"]),
        ("sentinel_and_inf", ["dataset.missing=[-999]", "preprocess=complete_cases"], ["6 rows"]),
        ("odd_column_names", [], ["ALT_2"]),
        ("negative_values_for_log", [], []),
        ("negative_values_for_log", ["preprocess=yeo_johnson"], ["yeo_johnson"]),
    ],
)
@pytest.mark.parametrize("algorithm", [[], ["algorithm=kmeans"]], ids=["default", "kmeans"])
def test_awkward_files_yield_their_two_groups(cli, name, settings, told, algorithm):
    table = ("dataset=table", f"dataset.path={AWKWARD / name}.csv", "dataset.truth=group")
    ran = cli(*table, *settings, *algorithm, *QUICK, "output=out")
    assert ran.code == 0, ran.err
    assert read_result("out")["metrics"]["ari"] == 1
    assert all(words in ran.out for words in told)


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("all_rows_identical", [], "rows are identical"),
        ("three_rows", [], "3 rows are too few to cluster; at least 10"),
        ("negative_values_for_log", ["preprocess=log"], "'base_excess' has 20"),
    ],
)
def test_awkward_files_that_are_refused(cli, name, settings, message):
    ran = cli("dataset=table", f"dataset.path={AWKWARD / name}.csv", *settings)
    assert ran.code != 0 and message in ran.err


def test_one_outlier_is_named_and_its_cluster_flagged(cli):
    table = ("dataset=table", f"dataset.path={AWKWARD}/one_outlier.csv", "dataset.truth=group")
    ran = cli(*table, *KMEANS, "algorithm.n_clusters=2", "output=tamed")
    assert "row 18" in " ".join(ran.out.split())
    others = pd.read_csv("tamed/assignments.csv").drop(index=17)["cluster"]
    groups = pd.read_csv(AWKWARD / "one_outlier.csv").drop(index=17)["group"]
    assert ari(groups, others) == 1
    cli(*table, *KMEANS, "algorithm.n_clusters=2", "preprocess.scale=standard", "output=out")
    assert {"stray_split", "tiny_cluster"} <= {flag["code"] for flag in read_result("out")["flags"]}


def test_the_tutorial_runs_as_written(cli, workdir):
    shutil.copytree(ROOT / "datasets", workdir / "datasets")
    text = (ROOT / "docs/tutorial.md").read_text(encoding="utf-8")
    blocks = "".join(re.findall(r"```sh\n(.*?)```", text, re.DOTALL)).replace("\\\n", " ")
    commands = [shlex.split(line) for line in blocks.splitlines() if line.startswith("harness ")]
    assert len(commands) >= 4
    printed = ""
    for _, *arguments in commands:
        ran = cli(*arguments)
        assert ran.code == 0, ran.err
        printed += ran.out
    for shown in re.findall(r"```text\n(.*?)```", text, re.DOTALL):
        for line in shown.splitlines():
            assert line == "..." or " ".join(line.split()) in " ".join(printed.split())


def test_a_file_that_no_longer_loads_fails_its_gate(cli, workdir):
    (workdir / "gates.yaml").write_text("gates: [{dataset: cohort, verdict: clusters}]")
    run_on(cli, cohort(), *KMEANS)
    assert cli("check", "gates.yaml").code == 0
    (workdir / "cohort.csv").write_text("")
    assert cli("dataset=table", "dataset.path=cohort.csv", *KMEANS).code == 2
    assert "did not finish" in cli("check", "gates.yaml").out
    run_on(cli, cohort(), *KMEANS)
    assert cli("check", "gates.yaml").code == 0


def test_a_model_without_a_valid_trial_still_assigns(cli):
    run_on(cli, pd.DataFrame({"a": [1.5] * 29 + [2.5]}), *QUICK)
    assert "no_valid_trial" in [flag["code"] for flag in read_result("out")["flags"]]
    assert "30 assigned" in cli("assign", "out", "cohort.csv").out
