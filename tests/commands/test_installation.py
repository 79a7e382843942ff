"""The package outside the checkout."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
import zipfile
from importlib.metadata import distribution

import pytest
from packaging.requirements import Requirement

from tests.support import QUICK, ROOT

PROJECT = ("harness", "conf", "datasets", "pyproject.toml", "README.md", "LICENSE", ".gitignore")


def run(*arguments, cwd, env=None):
    done = subprocess.run(arguments, cwd=cwd, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A repository of the working tree, so that uncommitted work is tested too."""
    folder = tmp_path_factory.mktemp("source")
    for name in PROJECT:
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, folder / name)
    git = ("git", "-c", "user.name=test", "-c", "user.email=test@example.invalid")
    for step in (["init", "-q"], ["add", "."], ["commit", "-qm", "Copy"]):
        run(*git, *step, cwd=folder)
    return folder


@pytest.mark.parametrize("way", ["wheel", "git"])
def test_an_installed_copy_runs_a_sweep(source, workdir, way):
    target = f"git+{source.as_uri()}"
    if way == "wheel":
        run(sys.executable, "-m", "build", "--no-isolation", "-o", workdir / "dist", cwd=source)
        (target,) = workdir.glob("dist/*.whl")
        assert {name.split("/")[0] for name in zipfile.ZipFile(target).namelist()} == {
            "harness",
            target.name.split("-py3")[0] + ".dist-info",
        }
    # Dependencies are borrowed from this environment, without its link to the checkout.
    run(sys.executable, "-m", "venv", "env", cwd=workdir)
    python = workdir / "env/bin/python"
    (packages,) = workdir.glob("env/lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    install = ("install", "--no-deps", "--no-build-isolation", "--no-index", "--ignore-installed")
    run(python, "-m", "pip", *install, target, cwd=workdir)
    (packages / "datasets").mkdir()
    (packages / "datasets/__init__.py").write_text("OWNER = 'another package'")

    env = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}
    probe = "import datasets, harness; print(datasets.OWNER, harness.__file__)"
    assert run(python, "-c", probe, cwd=workdir, env=env).startswith(f"another package {packages}")
    probe = "import datasets; print(datasets.OWNER)"
    assert run(python, "-c", probe, cwd=ROOT, env=env) == "another package\n"
    sweep = ("-m", "dataset=phenotypes,icu", "dataset.n=90", "algorithm=kmeans", *QUICK)
    assert "2 jobs: 2 run" in run(workdir / "env/bin/harness", *sweep, cwd=workdir, env=env)


def test_the_lock_pins_every_dependency_and_holds_no_address():
    lock = (ROOT / "requirements.lock").read_text()
    assert "://" not in lock
    pinned = {Requirement(line).name for line in lock.splitlines()}
    assert {Requirement(text).name for text in distribution("cluster-harness").requires} <= pinned


def test_no_dependency_at_run_time_is_under_the_gpl():
    waiting, seen = ["cluster-harness"], set()
    while waiting:
        if (name := waiting.pop()) in seen:
            continue
        seen.add(name)
        package = distribution(name)
        stated = [
            package.metadata.get("License-Expression", ""),
            package.metadata.get("License", "")[:100],  # The rest lists bundled compiler runtimes.
            *package.metadata.get_all("Classifier", []),
        ]
        assert not re.search(r"GPL|General Public|SSPL|EUPL", " ".join(stated)), name
        needs = map(Requirement, package.requires or [])
        waiting += [n.name for n in needs if not n.marker or n.marker.evaluate({"extra": ""})]
    assert {"mlflow", "numba", "llvmlite"} <= seen
