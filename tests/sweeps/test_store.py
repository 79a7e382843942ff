"""The store under races, moves, deletion and outages."""

import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import ExitStack, closing
from pathlib import Path

import pytest
from joblib import cpu_count

from harness.core.resources import CONF
from harness.store.tracking import direct
from harness.store.tracking.database import MOVABLE_ARTIFACTS_TAG
from harness.store.tracking.location import Location
from harness.store.tracking.runs import RUN
from harness.store.tracking.store import Entry, Store
from tests.support import ROOT, command
from tests.sweeps.support import (
    KMEANS,
    artifacts,
    audit,
    client,
    free_port,
    logged,
    mlflow_server,
    started,
    wait_until,
)

WRITER = """
import sys
from harness.store.tracking import direct
from harness.store.tracking.database import MOVABLE_ARTIFACTS_TAG
from harness.store.tracking.location import Location
from harness.store.tracking.store import Entry, Store
store = Store(Location.of(), create=True)
for run in (sys.argv[1], "common"):
    store.write("cluster-harness", Entry(run, {"harness.run": run, "harness.board": "b"}))
"""


def test_eight_processes_that_start_on_no_store_all_succeed(tmp_path):
    (tmp_path / "writer.py").write_text(WRITER)
    with ExitStack() as stack:
        processes = [
            stack.enter_context(started(i, cwd=tmp_path, module="writer", log=f"{i}.log"))
            for i in range(8)
        ]
        assert [process.wait() for process in processes] == [0] * 8
    assert sorted(run.data.tags[RUN] for run in logged(tmp_path)) == [*"01234567", "common"]


def test_ctrl_c_during_creation_leaves_it_usable(tmp_path):
    (tmp_path / "writer.py").write_text(WRITER)
    with started("a", cwd=tmp_path, module="writer") as process:
        partial = "mlruns/.mlflow.db.partial*[0-9a-f]"
        wait_until(lambda: any(f.stat().st_size > 50_000 for f in tmp_path.glob(partial)), process)
        process.send_signal(signal.SIGINT)
        process.wait()
    Store(Location.sqlite(tmp_path / "mlruns/mlflow.db"), create=True)
    assert client(tmp_path).get_experiment("0").name == "Default"
    assert not list(tmp_path.glob("mlruns/*partial*"))


@pytest.mark.parametrize("experiment", ["cluster-harness", "Default"])
def test_a_copy_keeps_its_plots_and_leaves_the_original(cli, workdir, monkeypatch, experiment):
    cli(*KMEANS, f"experiment={experiment}")
    before = {file: file.read_bytes() for file in workdir.glob("mlruns/**/*.*")}
    shutil.copytree("mlruns", "a copy é/mlruns")
    monkeypatch.chdir("a copy é")
    assert cli(*KMEANS, f"experiment={experiment}", "seed=1").code == 0
    assert {file: file.read_bytes() for file in workdir.glob("mlruns/**/*.*")} == before
    shutil.rmtree(workdir / "mlruns")
    runs = logged(Path.cwd(), experiment)
    assert len(runs) == 2 and all(list(artifacts(run).glob("plots/*.png")) for run in runs)


def test_a_folder_whose_name_means_something_in_a_uri(cli, workdir, monkeypatch):
    (workdir / "50%20?#").mkdir()
    shutil.move("mlruns", "50%20?#")
    monkeypatch.chdir("50%20?#")
    assert cli(*KMEANS).code == 0
    assert "kmeans" in cli("leaderboard").out
    assert [path.name for path in workdir.iterdir()] == ["50%20?#"]
    assert list(Path().glob("mlruns/**/*.png"))


def test_a_deleted_experiment_is_restored_and_a_deleted_run_logged_again(cli, workdir):
    cli(*KMEANS)
    cli(*KMEANS, "force=true")  # Restoring brings back the run that this replaced.
    [run] = logged(workdir)
    client(workdir).delete_experiment(run.info.experiment_id)
    assert "Restored the deleted experiment" in cli(*KMEANS).err
    assert [kept.info.run_id for kept in logged(workdir)] == [run.info.run_id]
    client(workdir).delete_run(run.info.run_id)
    assert "1 logged from disk" in cli("-m", *KMEANS).out
    audit(workdir, 1)


def test_reading_the_file_gives_what_mlflow_gives(workdir):
    store = Store(Location.of())
    for name, experiment in [("a", "one"), ("b", "one"), ("a", "one"), ("c", "two")]:
        metrics = {"x": 0.1, "zero": 0.0, "nan": float("nan")}
        store.write(experiment, Entry(name, {RUN: name}, {"p": "é"}, metrics, {"s": {0: 1, 1: 2}}))
    client(workdir).create_run(store.experiment_id("one"))
    through_mlflow = Store(Location(store.location.uri, None))

    def seen(store):
        return [
            (r.run_id, r.experiment_id, r.status, r.tags, r.params, repr(sorted(r.metrics.items())))
            for r in store.runs(store.chosen_experiments("one"))
        ]

    assert len(seen(store)) == 2 and seen(store) == seen(through_mlflow)
    assert store.chosen_experiments(None) == through_mlflow.chosen_experiments(None)


def test_the_direct_queries_know_the_installed_mlflow(workdir):
    assert direct.is_known(workdir / "mlruns/mlflow.db")


def test_a_new_store_is_closed_before_it_is_renamed(tmp_path, monkeypatch):
    if not (descriptors := Path("/proc/self/fd")).is_dir():
        pytest.skip("needs /proc")
    rename, open_files = Path.replace, []

    def watched(file, target):
        open_files.append([link.resolve().name for link in descriptors.iterdir()])
        return rename(file, target)

    monkeypatch.setattr(Path, "replace", watched)
    Store(Location.sqlite(tmp_path / "mlflow.db"), create=True)
    assert open_files and "partial" not in str(open_files)


@pytest.fixture(scope="module")
def older_store(tmp_path_factory):
    """MLflow's own migrations, stopped at the schema of its release 2.22."""
    from alembic import command
    from mlflow.store.db.utils import _get_alembic_config
    from mlflow.store.tracking.dbmodels.initial_models import Base
    from sqlalchemy import create_engine

    uri = f"sqlite:///{(file := tmp_path_factory.mktemp('older') / 'mlflow.db')}"
    Base.metadata.create_all(create_engine(uri))
    command.upgrade(_get_alembic_config(uri), "0584bdc529eb")
    return file


@pytest.mark.parametrize("arguments", [KMEANS, ["leaderboard"], ["report"], ["ui", "--port", "0"]])
def test_an_older_mlflows_store_is_left_untouched(cli, older_store, arguments):
    shutil.copy(older_store, "mlruns/mlflow.db")
    done = cli(*arguments)
    assert done.code != 0 and "mlflow db upgrade sqlite:///" in done.err
    assert Path("mlruns/mlflow.db").read_bytes() == older_store.read_bytes()


def test_our_own_older_store_is_backed_up_and_upgraded(cli, workdir, older_store):
    shutil.copy(older_store, file := Path("mlruns/mlflow.db"))
    with closing(sqlite3.connect(file)) as connection, connection:
        connection.execute(
            "INSERT INTO experiments (experiment_id, name, artifact_location, lifecycle_stage) "
            "VALUES (0, 'Default', ?, 'active')",
            [Location.of().artifacts.as_uri()],
        )
        connection.execute("INSERT INTO experiment_tags VALUES (?, ?, 0)", MOVABLE_ARTIFACTS_TAG)
    before = file.read_bytes()
    assert cli(*KMEANS).code == 0
    audit(workdir, 1)
    assert [backup.read_bytes() for backup in Path("mlruns").glob("*.backup")] == [before]


def test_every_experiment_is_listed_past_mlflows_first_page(workdir):
    with closing(sqlite3.connect("mlruns/mlflow.db")) as connection, connection:
        connection.executemany(
            "INSERT INTO experiments (name, artifact_location, lifecycle_stage) "
            "VALUES (?, ?, 'active')",
            [(f"study {number}", workdir.as_uri()) for number in range(1100)],
        )
    Store(Location.of()).write("study 1099", Entry("a", {RUN: "a"}))
    through_mlflow = Store(Location(Location.of().uri, None))
    assert len(ids := through_mlflow.chosen_experiments(None)) == 1101
    assert len(through_mlflow.runs(ids)) == 1


def test_a_damaged_store_is_named_and_the_result_kept(cli):
    Path("mlruns/mlflow.db").write_text("not a database" * 100)
    done = cli(*KMEANS, "output=out")
    assert done.code == 1 and "mlflow.db failed" in done.err and "safe on disk" in done.err
    assert Path("out/result.json").exists()


def test_results_wait_on_disk_for_a_server_and_no_password_leaks(cli, workdir, monkeypatch):
    port, arguments = free_port(), ("-m", *KMEANS, "seed=0,1")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://ann:s3cr%40t@127.0.0.1:{port}")
    with mlflow_server(workdir, "sqlite:///mlruns/mlflow.db", port):
        first = cli(*KMEANS)
    away = cli(*arguments)
    assert (first.code, away.code) == (0, 1) and "does not answer" in away.err
    with mlflow_server(workdir, "sqlite:///mlruns/mlflow.db", port) as uri:
        back = cli(*arguments)
        assert "1 already finished and skipped, 1 logged from disk" in back.out
        assert [run.info.status for run in logged(uri)] == ["FINISHED"] * 2
    assert "s3cr" not in str([first, away, back, cli("leaderboard")])
    assert not [f for f in workdir.rglob("*") if f.is_file() and b"s3cr" in f.read_bytes()]


def test_a_password_in_a_data_sets_address_is_not_uploaded(cli, workdir):
    (workdir / "mine/dataset").mkdir(parents=True)
    (workdir / "mine/dataset/ward.yaml").write_text("_target_: my_ward.load\nurl: null\nn: 60")
    (workdir / "mine/my_ward.py").write_text(
        "from harness.cohorts.generated import icu\nload = lambda url, n: icu(n)"
    )
    urls = ",".join(f"'db://ann:s3cret@{host}/x'" for host in "ab")
    assert cli("-m", "-cd", "mine", "dataset=ward", f"dataset.url={urls}", *KMEANS).code == 0
    assert {run.data.params["dataset.url"] for run in logged(workdir)} == {"db://a/x", "db://b/x"}
    assert not [f for f in Path("mlruns").rglob("*") if f.is_file() and b"s3cr" in f.read_bytes()]


@pytest.mark.parametrize("password", ["s3cret", "s3/cr@et", "s3#cr?et", "s3[cret", "s3 cret"])
def test_any_password_is_redacted(password):
    location = Location.of(f"postgresql://ann:{password}@localhost/db?sslpassword=s3cond")
    shown = location.redact(f"cannot open {location.uri} with {password}") + str(location)
    assert "s3" not in shown and "localhost/db" in shown


def with_mounts(script, folder):
    """Run a shell script that may mount, where "$@" is one cheap run."""
    shell = ["unshare", "--map-root-user", "--mount", "sh", "-ec"]
    probe = [*shell, f"mount -t tmpfs none '{folder}'"]
    if not shutil.which("unshare") or subprocess.run(probe, capture_output=True).returncode:
        pytest.skip("needs a mount namespace")
    run = ["sh", sys.executable, "-m", "harness", *KMEANS]
    return subprocess.run([*shell, script, *run], cwd=folder, capture_output=True, text=True)


def test_a_full_disk_gets_a_message_and_the_repeat_finishes(workdir):
    script = """
        mkdir disk; mount -t tmpfs -o size=24k none disk
        "$@" output=disk/out >/dev/null || echo "status $?" $(ls disk/out/result.json 2>/dev/null)
        mount -o remount,size=20m disk; "$@" output=disk/out >/dev/null; ls disk/out/result.json
    """
    done = with_mounts(script, workdir)
    assert done.stdout.splitlines() == ["status 2", "disk/out/result.json"]
    assert done.stderr.startswith("error: No space left on device: disk/out/")
    assert done.stderr.count("\n") == 1
    assert [run.info.status for run in logged(workdir)] == ["FINISHED"]


def test_a_read_only_install_and_home(workdir):
    script = f"""
        mkdir home; mount -t tmpfs -o ro none home
        for folder in '{ROOT / "harness"}' '{CONF}'; do mount -o bind,ro "$folder" "$folder"; done
        unset XDG_CACHE_HOME XDG_CONFIG_HOME NUMBA_CACHE_DIR MPLCONFIGDIR
        HOME="$PWD/home" "$@"
    """
    done = with_mounts(script, workdir)
    assert done.returncode == 0 and "Traceback" not in done.stderr
    audit(workdir, 1)


@pytest.mark.skipif(cpu_count() < 2, reason="needs a second core")
def test_a_single_run_answers_first_and_is_stored_by_another_process(tmp_path):
    env = {"OMP_NUM_THREADS": "2", "PYTHONPROFILEIMPORTTIME": "1"}
    with started(*KMEANS, cwd=tmp_path, env=env) as process:
        assert process.wait() == 0
    audit(tmp_path, 1)
    log = (tmp_path / "log").read_text()
    assert log.index("silhouette  ") < log.index(" matplotlib.figure\n") < log.index("Files: ")
    assert log.count(" harness.store.tracking.store\n") == 2 and log.count(" mlflow.client\n") == 1
    (tmp_path / "mlruns/mlflow.db").write_text("not a database" * 100)
    done = command(*KMEANS, "seed=1", cwd=tmp_path, env={"OMP_NUM_THREADS": "2"})
    assert done.code == 1 and "mlflow.db failed" in done.err and "Traceback" not in done.err
