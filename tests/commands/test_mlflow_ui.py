"""`harness ui` in a real browser."""

import re
import socket
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from tests.support import QUICK

PATIENCE_MS = 90_000


@pytest.fixture
def link(cli, workdir):
    assert (
        cli("-m", "dataset=crescents", "algorithm=kmeans,dbscan", *QUICK, "figures.dpi=100").code
        == 0
    )
    ui = [sys.executable, "-m", "harness", "ui", "--port", "0"]
    with subprocess.Popen(ui, cwd=workdir, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = next(m for line in server.stdout if (m := re.search(r"http://\S+", line)))[0]
            yield address
        finally:
            server.terminate()
    with socket.socket() as probe:
        assert probe.connect_ex(("127.0.0.1", int(re.search(r":(\d+)", address)[1]))) != 0


def test_runs_are_listed_plotted_and_compared(browser, link, workdir):
    assert link.startswith("http://127.0.0.1:")
    page = browser.new_page(viewport={"width": 1500, "height": 950})
    page.set_default_timeout(PATIENCE_MS)
    expect.set_options(timeout=PATIENCE_MS)
    names = [f"crescents / {algorithm} / seed 0" for algorithm in ("kmeans", "dbscan")]

    page.goto(link)
    for name in names:
        row = page.get_by_role("row").filter(has=page.get_by_role("link", name=name))
        row.get_by_role("checkbox").first.check()
    page.screenshot(path=workdir / "runs.png")
    page.get_by_role("button", name="Compare", exact=True).click()
    expect(page.get_by_text("Comparing 2 Runs")).to_be_visible()
    expect(page.get_by_role("row").filter(has_text="silhouette").first).to_be_attached()
    page.screenshot(path=workdir / "compare.png", full_page=True)

    page.goto(link)
    page.get_by_role("link", name=names[1]).click()
    page.get_by_role("tab", name="Artifacts").click()
    page.get_by_text("plots", exact=True).click()
    page.get_by_text("pca.png", exact=True).click()
    page.wait_for_function("[...document.images].some(image => image.naturalWidth > 400)")
    page.screenshot(path=workdir / "plot.png")
    assert not (workdir / "mlflow.db").exists()
