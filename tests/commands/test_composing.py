import sys

import pytest
from omegaconf import OmegaConf

from harness.cohorts.generated import phenotypes
from harness.config.composer import Composer
from harness.config.sweeps import swept_keys
from tests.support import command
from tests.sweeps.support import KMEANS, audit

FILES = {
    "algorithm/few.yaml": "defaults: [kmeans]\nspace: {n_clusters: {high: 4}}",
    "study/quick.yaml": "# @package _global_\nprotocol: {n_resamples: 7}\ndataset: {n: 50}",
    "study/other.yaml": "# @package _global_\ndefaults: [{override /algorithm: few}]\nseed: 3",
}


def test_settings_are_hydras_own_whatever_was_composed_before(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    for name, text in FILES.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    composer = Composer(tmp_path)
    for overrides in (
        ["+study=quick", "algorithm=few"],
        ["algorithm=kmeans", "dataset=subtypes", "protocol.max_rows=500"],
        ["+study=other", "hydra/launcher=joblib"],
        ["algorithm=kmeans"],
        [],
    ):
        whole = composer.compose(overrides)
        expected = OmegaConf.masked_copy(whole, [key for key in whole if key != "hydra"])
        settings, choices = composer.settings(overrides)
        assert settings == OmegaConf.to_container(expected, resolve=True)
        assert choices.items() <= dict(whole.hydra.runtime.choices).items()


SEEDS = (
    "# @package _global_\ndefaults: [{override /algorithm: kmeans}]\n"
    "hydra: {sweeper: {params: {seed: '0,1,2'}}}\n"
)


@pytest.fixture
def mine(workdir):
    files = {
        "experiment/seeds.yaml": SEEDS,
        "experiment/headless.yaml": "seed: 3",
        "site.yaml": "defaults: [harness, {override dataset: icu}, _self_]\nseed: 7",
        "bare.yaml": "seed: 7",
        "dataset/drawn.yaml": "_target_: my_draws.drawn",
        "dataset/pinned.yaml": "_target_: my_draws.drawn\nseed: 5",
        "dataset/stated.yaml": "_target_: my_draws.stated",
        "my_draws.py": "from harness.cohorts.generated import phenotypes\n"
        "drawn = lambda seed=0: phenotypes(30, seed)\n"
        "stated = lambda random_state=None: phenotypes(30, random_state)\n",
    }
    for name, text in files.items():
        (workdir / "mine" / name).parent.mkdir(parents=True, exist_ok=True)
        (workdir / "mine" / name).write_text(text)
    return workdir / "mine"


def planned(arguments, folder=None, multirun=False):
    composer = Composer(folder)
    arguments = arguments.split()
    sweep = composer.expand(arguments, multirun or composer.declares_sweep(arguments))
    return [job for overrides in sweep for job in composer.jobs(overrides, swept_keys(sweep))]


@pytest.mark.parametrize(
    ("arguments", "seeds", "experiment"),
    [
        ("+experiment=seeds", [0, 1, 2], "cluster-harness"),
        ("experiment=seeds", [0, 1, 2], "seeds"),
        ("+experiment=seeds experiment=paper seed=4,5", [4, 5], "paper"),
        ("algorithm=kmeans experiment=paper", [0], "paper"),
        ("algorithm=kmeans experiment=demo", [0], "demo"),
    ],
)
def test_an_experiment_is_a_file_or_a_name(mine, arguments, seeds, experiment):
    jobs = planned(arguments, mine)
    assert [job.seed for job in jobs] == seeds
    assert {(job.method.name, job.experiment) for job in jobs} == {("kmeans", experiment)}


def test_an_experiment_file_runs_its_sweep_with_its_launcher(cli, mine, workdir):
    launched = SEEDS.replace("}]", "}, {override /hydra/launcher: joblib}]")
    (mine / "experiment/seeds.yaml").write_text(launched)
    done = cli("-cd", mine, "+experiment=seeds", "hydra.launcher.n_jobs=2", *KMEANS[1:])
    assert "3 jobs: 3 run." in done.out, done.err
    audit(workdir, 3)


def test_the_demo_is_an_experiment_file():
    assert len({(job.dataset, job.method.name) for job in planned("+experiment=demo")}) == 54


def test_mlflows_own_variable_names_the_experiment(monkeypatch):
    monkeypatch.setenv("MLFLOW_EXPERIMENT_NAME", "trial 7")
    assert planned("seed=0")[0].experiment == "trial 7"
    assert planned("experiment=mine")[0].experiment == "mine"


@pytest.mark.parametrize(
    ("arguments", "shown"),
    [
        ("--cfg hydra", "sweeper:"),
        ("--cfg hydra --resolve", "name: harness"),
        ("--cfg all", "seed: ${seed}"),
        ("--cfg all --resolve seed=6", "  n: 400\n  seed: 6"),
        ("--cfg job -p protocol", "max_rows: 3000"),
        ("--cfg job experiment=paper", "experiment: paper"),
        ("--cfg job --config-name site", "generated.icu\n  'n': 600\n  seed: 7"),
        ("--cfg job --config-name site.yaml", "seed: 7"),
        ("--config-name absent", "no config named 'absent'"),
        ("--config-name bare", "defaults: [harness, _self_]"),
        ("+experiment=headless", "# @package _global_"),
        ("+experiment=seed", "Did you mean 'seeds'?"),
        ("--resolve", "need --cfg"),
    ],
)
def test_hydras_flags(cli, mine, arguments, shown):
    done = cli("--config-dir", mine, *arguments.split())
    assert shown.replace("'n'", "n") in (done.out + done.err).replace("'n'", "n")


def test_info_is_hydras_own(tmp_path):
    done = command("+experiment=demo", "experiment=x", "--info", cwd=tmp_path)
    assert done.code == 0 and "Defaults Tree" in done.out and "experiment: demo" in done.out


@pytest.mark.parametrize(("name", "drawn_with"), [("drawn", 3), ("stated", 3), ("pinned", 5)])
def test_a_users_generator_gets_the_runs_seed(mine, name, drawn_with):
    [job] = planned(f"dataset={name} seed=3", mine)
    assert job.load().features.equals(phenotypes(30, drawn_with).features)
    assert job.config["dataset"]["seed"] == drawn_with


def test_names_show_what_differs():
    arguments = "algorithm=kmeans algorithm.n_clusters=3 preprocess=log,robust dataset.n=50,60"
    jobs = planned(f"{arguments} figures.dpi=50 seed=0,1", multirun=True)
    assert jobs[0].variant == "n_clusters=3, preprocess=log, n=50"
    assert len({(job.variant, job.seed) for job in jobs}) == len(jobs) == 8


@pytest.mark.parametrize("path", ["tables", "tables/*.*sv"])
def test_a_folder_is_a_sweep_over_its_tables(cli, workdir, path):
    (workdir / "tables").mkdir()
    for name in ("a.csv", "b, é (2).tsv", "README.md", "~$a.csv", ".a.csv"):
        (workdir / "tables" / name).write_text("x\n1\n")
    jobs = planned(f"dataset=table dataset.path={path}", multirun=True)
    assert [job.config["dataset"]["path"] for job in jobs] == [
        "tables/a.csv",
        "tables/b, é (2).tsv",
    ]
    assert "Put -m" in cli("dataset=table", f"dataset.path={path}").err
