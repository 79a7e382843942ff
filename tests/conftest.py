import os
import shutil
import sys
from pathlib import Path

import pytest

import harness.store.tracking  # noqa: F401  Turns MLflow's telemetry off before any test imports it.
from harness.cli.main import main
from harness.cohorts.hcv import hcv
from harness.core.protocol import Preparation
from harness.preparation import prepare
from harness.store.tracking.location import DEFAULT_DATABASE, Location
from tests.support import ROOT, Finished


@pytest.fixture(scope="session")
def shared():
    """Look up outside data beside the checkout; skip the test when it is absent."""

    def find(relative):
        path = ROOT.parent / "shared" / relative
        if not path.exists():
            pytest.skip(f"needs ../shared/{relative}, which is not part of the project")
        return path

    return find


@pytest.fixture(scope="session")
def hcv_file():
    """Tests never download it."""
    path = Path(os.environ.get("HARNESS_DATA") or ROOT.parent / "shared/data") / "hcvdat0.csv"
    if not path.is_file():
        pytest.skip("needs hcvdat0.csv in the folder that HARNESS_DATA names")
    return path.resolve()


@pytest.fixture(scope="session", autouse=True)
def no_outside_store():
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("MLFLOW_TRACKING_URI", raising=False)
        yield


@pytest.fixture(scope="session")
def empty_store(tmp_path_factory):
    """Copying a store takes a moment; creating one takes seconds."""
    from harness.store.tracking.store import Store

    file = tmp_path_factory.mktemp("empty") / "mlflow.db"
    Store(Location.sqlite(file), create=True)
    return file


@pytest.fixture
def workdir(tmp_path, monkeypatch, empty_store):
    """The working folder, with a real, empty MLflow store in it."""
    (tmp_path / DEFAULT_DATABASE).parent.mkdir()
    shutil.copy(empty_store, tmp_path / DEFAULT_DATABASE)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    return tmp_path


@pytest.fixture
def cli(workdir, capsys):
    """Run `harness ...` in this process, in `workdir`."""

    def run(*arguments):
        capsys.readouterr()
        code = main([str(argument) for argument in arguments])
        return Finished(code, *capsys.readouterr())

    return run


@pytest.fixture(scope="module")
def browser():
    """Headless Chromium from the PATH, which makes no request of its own."""
    from playwright.sync_api import sync_playwright

    names = (os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome")
    if not (program := next(filter(None, map(shutil.which, names)), None)):
        pytest.skip("needs Chromium on the PATH, or its path in CHROMIUM")
    quiet = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
    only_loopback = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=[*quiet, only_loopback])


@pytest.fixture(scope="session")
def hcv_cohort(hcv_file):
    return hcv(hcv_file, truth="Category", exclude=["Sex"])


@pytest.fixture(scope="session")
def hcv_matrix(hcv_cohort):
    return prepare(hcv_cohort.features, Preparation(transform="log1p")).points.X
