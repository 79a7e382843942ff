"""A finished run is skipped, and nothing else is."""

import json
import shutil
import sys
from pathlib import Path

import pytest

from harness.cohorts.generated import phenotypes
from harness.config.composer import Composer
from harness.store import identity
from harness.store.sources import source_of
from harness.store.tracking.runs import RUN
from tests.support import read_result
from tests.sweeps.support import CHEAP, FATED, KMEANS, PLUGINS, artifacts, audit, client, logged

TABLE = ("dataset=table", "dataset.path=cohort.csv", "algorithm=kmeans", "algorithm.n_clusters=3")


def write_table(seed):
    phenotypes(60, seed).features.to_csv("cohort.csv", index=False)


def ranked_seeds(cli):
    """The number of seeds in the leaderboard's only row."""
    rows = [line.split() for line in cli("leaderboard").out.splitlines() if " kmeans " in line]
    assert len(rows) == 1
    return int(rows[0][2])


def test_a_repeat_skips_what_is_finished_and_says_so(cli, workdir):
    cli("-m", *KMEANS, "seed=0,1")
    written = {file: file.stat().st_mtime_ns for file in workdir.glob("results/*/*.*")}
    ids = {run.info.run_id for run in logged(workdir)}
    done = cli("-m", *KMEANS, "seed=0,1,2")
    assert "3 jobs: 2 already finished and skipped, 1 run." in done.out
    assert all(f.stat().st_mtime_ns == t for f, t in written.items() if f.name[0] != ".")
    assert ids < {run.info.run_id for run in logged(workdir)}
    audit(workdir, 3)


def test_force_runs_it_again_in_place_of_the_first(cli, workdir):
    cli(*KMEANS)
    [first] = logged(workdir)
    assert "skipped" not in cli(*KMEANS, "force=true").out
    audit(workdir, 1)
    assert logged(workdir)[0].info.run_id != first.info.run_id


def test_changed_data_is_computed_anew_and_never_mixed(cli):
    write_table(0)
    cli("-m", *TABLE, *CHEAP, "seed=0,1")
    write_table(1)
    assert "skipped" not in cli(*TABLE, *CHEAP).out
    assert ranked_seeds(cli) == 1
    write_table(0)
    assert "skipped" in cli(*TABLE, *CHEAP).out
    assert ranked_seeds(cli) == 2


def test_a_generator_whose_file_changed_is_never_mixed(cli):
    arguments = ("-m", *PLUGINS, "dataset=shifted", *TABLE[2:], *CHEAP)
    Path("shift").write_text("0")
    cli(*arguments, "seed=0,1,2")
    Path("shift").write_text("1")
    assert "2 jobs: 2 run." in cli(*arguments, "seed=3,0").out
    assert ranked_seeds(cli) == 2


def test_changed_code_is_computed_anew_and_never_mixed(cli, workdir, monkeypatch):
    cli("-m", *KMEANS, "seed=0,1")
    shutil.copytree(identity.PACKAGE, workdir / "copy", ignore=shutil.ignore_patterns("*cache__"))
    monkeypatch.setattr(identity, "PACKAGE", workdir / "copy")
    monkeypatch.setattr(identity, "code_digest", identity.code_digest.__wrapped__)
    assert "skipped" in cli(*KMEANS).out
    with (workdir / "copy/geometry/kernels/kmeans.py").open("a") as file:
        file.write("# changed\n")
    assert "skipped" not in cli(*KMEANS).out
    assert ranked_seeds(cli) == 1
    Path("gates.yaml").write_text(
        "gates: [{algorithm: kmeans, min_runs: 2, metrics: {ari: {min: 0}}}]"
    )
    checked = cli("check", "gates.yaml")
    assert checked.code == 1 and "1 of the 2 required runs" in checked.out


@pytest.mark.parametrize("edited", ["factory.py", "parts/__init__.py", "parts/deep.py"])
def test_a_plugin_is_known_by_every_file_that_it_imports(tmp_path, monkeypatch, edited):
    (tmp_path / "parts").mkdir()
    (tmp_path / "factory.py").write_text("import numpy\ndef make():\n    import parts\n")
    (tmp_path / "parts/__init__.py").write_text("from .deep import K\n")
    (tmp_path / "parts/deep.py").write_text("K = 2\n")
    monkeypatch.syspath_prepend(tmp_path)
    before = source_of("factory.make")
    (tmp_path / "unrelated.py").write_text("K = 2\n")
    assert source_of("factory.make") == before
    (tmp_path / edited).write_text("K = 3\n")
    assert source_of("factory.make") != before


@pytest.mark.parametrize("edited", ["helper.py", "tools/deep.py", "tools/inner/far.py"])
def test_a_plugin_is_known_by_its_helpers_elsewhere_on_the_path(tmp_path, monkeypatch, edited):
    files = {
        "mine/plugin.py": "import helper",
        "lib/helper.py": "from tools.deep import K",
        "lib/tools/deep.py": "from .inner import far",
        "lib/tools/inner/__init__.py": "raise SystemExit('never run')",
        "lib/tools/inner/far.py": "from .. import deep",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    for folder in ("mine", "lib"):
        monkeypatch.syspath_prepend(tmp_path / folder)
    before = source_of("plugin.make")
    (tmp_path / "lib" / edited).write_text(files[f"lib/{edited}"] + "\nK = 3")
    assert len(before) == len(files) and source_of("plugin.make") != before


def test_an_edited_plugin_is_computed_anew(cli, monkeypatch):
    shutil.copytree(PLUGINS[1], "mine")
    monkeypatch.delitem(sys.modules, "fated", raising=False)
    arguments = ("--config-dir", "mine", *FATED[2:])
    assert cli(*arguments).code == 0
    with Path("mine/fated.py").open("a") as file:
        file.write("# changed\n")
    identity._source_digest.cache_clear()  # As in a new process.
    done = cli(*arguments)
    del sys.modules["fated"]
    assert done.code == 0 and "skipped" not in done.out


def test_a_failed_run_spares_the_others_and_is_redone(cli, workdir):
    arguments = ("-m", *FATED, "algorithm.fate=raise,ok")
    done = cli(*arguments)
    assert done.code == 1 and "as requested" in done.err and "Traceback" not in done.err
    assert sorted(run.info.status for run in logged(workdir)) == ["FAILED", "FINISHED"]
    assert len(list(workdir.glob("results/*/"))) == 1
    assert "raise" not in cli("leaderboard").out
    Path("mended").touch()
    assert "1 run, 1 already finished" in cli(*arguments).out
    audit(workdir, 2)


@pytest.mark.parametrize("next_seed", [0, 1])
def test_a_run_killed_while_it_was_logged_is_neither_ranked_nor_left(cli, workdir, next_seed):
    cli(*KMEANS)
    [killed] = logged(workdir)
    client(workdir).update_run(killed.info.run_id, "RUNNING")
    assert "no finished run" in cli("leaderboard").err
    cli(*KMEANS, f"seed={next_seed}")
    [run] = logged(workdir)
    assert run.info.status == "FINISHED"
    assert (run.data.tags[RUN] == killed.data.tags[RUN]) == (next_seed == 0)
    assert client(workdir).get_run(killed.info.run_id).info.status == "KILLED"


def test_lost_files_are_made_again_and_edited_ones_kept(cli):
    cli(*KMEANS, "output=out")
    metrics = read_result("out")["metrics"]
    Path("out/assignments.csv").unlink()
    Path("out/result.json").write_text("")
    Path("out/config.yaml").write_text("mine")
    assert cli(*KMEANS, "output=out").code == 0
    assert read_result("out")["metrics"] == metrics and Path("out/assignments.csv").exists()
    assert Path("out/config.yaml").read_text() == "mine"


def test_damaged_files_are_mended_and_no_edit_is_lost(cli):
    cli(*KMEANS, "output=out")
    cut = [Path("out", name) for name in ("model/arrays.npz", "plots/pca.png", "assignments.csv")]
    before = {file: file.read_bytes() for file in [*cut, Path("out/model/model.json")]}
    for file in cut:
        file.write_bytes(before[file][:100])
    Path("out/model/model.json").write_text("mine")
    assert "skipped" not in cli(*KMEANS, "output=out").out
    assert {file: file.read_bytes() for file in before} == before
    assert Path("out/model/model.json.edited").read_text() == "mine"
    assert "skipped" in cli(*KMEANS, "output=out").out


def test_only_what_the_run_wrote_is_uploaded(cli, workdir):
    cli(*KMEANS, "output=out")
    clusters = (artifacts(logged(workdir)[0]) / "tables/clusters.csv").read_bytes()
    edited = ("tables/clusters.csv", "report.html", "assignments.csv", "tables/notes.csv")
    for name in edited:
        with Path("out", name).open("a") as file:
            file.write("PATIENT-17\n")
    for experiment in ("second", "third"):  # The edits are new, and then known.
        assert cli(*KMEANS, "output=out", f"experiment={experiment}").code == 0
        [run] = logged(workdir, experiment)
        assert (artifacts(run) / "tables/clusters.csv").read_bytes() == clusters
    stored = [file for file in Path("mlruns").rglob("*") if file.is_file()]
    assert not [file for file in stored if b"PATIENT-17" in file.read_bytes()]
    assert all("PATIENT-17" in Path("out", name).read_text() for name in edited)


@pytest.mark.parametrize("damage", [Path.unlink, lambda file: shutil.rmtree(file.parents[1]), None])
def test_lost_artifacts_are_logged_again(cli, workdir, damage):
    cli(*KMEANS)
    plot = artifacts(logged(workdir)[0]) / "plots/pca.png"
    content = plot.read_bytes()
    damage(plot) if damage else plot.write_bytes(content[:50])
    assert "1 logged from disk" in cli("-m", *KMEANS).out
    [run] = logged(workdir)
    assert (artifacts(run) / "plots/pca.png").read_bytes() == content


def test_neither_a_users_files_nor_another_runs_are_overwritten(cli):
    Path("own").mkdir()
    Path("own/result.json").write_text(json.dumps({"mine": 1}))
    cli(*KMEANS, "output=first")
    for folder in map(Path, ("own", "first")):
        before = {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}
        done = cli(*KMEANS, "seed=1", "force=true", f"output={folder}")
        assert done.code == 2 and "not from this run" in done.err
        assert {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()} == before


@pytest.mark.parametrize(
    "overrides",
    [
        ["seed=3", "dataset=crescents", "dataset.n=50"],
        ["algorithm.eps=1.5", "algorithm=dbscan", "preprocess=pca", "~figures.dpi"],
        ["dataset=hcv", "+dataset={extra: 1}", "seed=${figures.dpi}"],
    ],
)
def test_settings_are_what_hydra_composes(overrides):
    from omegaconf import OmegaConf

    composer = Composer()
    composer.settings([*overrides, "protocol.max_rows=11"])  # Must leave no trace.
    config = composer.compose(overrides)
    expected = OmegaConf.masked_copy(config, [key for key in config if key != "hydra"])
    assert composer.settings(overrides)[0] == OmegaConf.to_container(expected, resolve=True)
