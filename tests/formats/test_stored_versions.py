"""What earlier releases stored still opens."""

import json
import shutil
import tarfile
from pathlib import Path

import pandas as pd
import pytest

from harness.store.formats import FORMAT_VERSION
from harness.store.tracking.runs import FORMAT
from tests.support import read_result
from tests.sweeps.support import KMEANS, artifacts, client, logged


@pytest.fixture(params=range(1, FORMAT_VERSION + 1))
def stored(workdir, request):
    """Unpacks a version into the working folder, and gives its k-means run's folder."""
    shutil.rmtree("mlruns")
    with tarfile.open(Path(__file__).with_name(f"version_{request.param}.tar.xz")) as archive:
        for member in archive:
            Path(member.name).parent.mkdir(parents=True, exist_ok=True)
            Path(member.name).write_bytes(archive.extractfile(member).read())
    return next(Path("results").glob("*-kmeans-*"))


def test_the_leaderboard_and_gates_read_it(cli, stored):
    board = cli("leaderboard").out
    assert "kmeans" in board and "dbscan" in board
    ari = read_result(stored)["metrics"]["ari"]
    for least, code in [(ari - 1e-6, 0), (ari + 1e-6, 1)]:
        gate = {"algorithm": "kmeans", "metrics": {"ari": {"min": least}}}
        Path("gates.yaml").write_text(json.dumps({"gates": [gate]}))
        assert cli("check", "gates.yaml").code == code


def test_its_artifacts_are_found_and_it_takes_new_runs(cli, stored, workdir):
    assert cli("report").code == 0
    assert "dbscan" in Path("results/report.html").read_text(encoding="utf-8")
    assert cli(*KMEANS).code == 0
    runs = logged(workdir)
    assert len(runs) == 3
    for run in runs:
        assert (artifacts(run) / "report.html").is_relative_to(workdir)
        assert (artifacts(run) / "plots/pca.png").read_bytes().startswith(b"\x89PNG")


def test_its_model_gives_its_own_rows_their_clusters(cli, stored):
    assert cli("assign", stored / "model", "cohort.csv", "-o", "again").code == 0
    before, after = (pd.read_csv(f"{folder}/assignments.csv") for folder in (stored, "again"))
    assert after["cluster"].tolist() == before["cluster"].tolist()


def test_a_later_version_is_refused(cli, stored, workdir):
    later = FORMAT_VERSION + 1
    client(workdir).set_tag(logged(workdir)[0].info.run_id, FORMAT, later)
    card = stored / "model/model.json"
    card.write_text(json.dumps(json.loads(card.read_text()) | {"format_version": later}))
    for done in (cli("leaderboard"), cli("assign", stored / "model", "cohort.csv")):
        assert done.code == 2 and f"has format version {later}" in done.err
