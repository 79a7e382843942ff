"""`harness ui` in a real browser."""

import re
import socket
import subprocess
import sys
from urllib.parse import urljoin

import pytest
from playwright.sync_api import expect

from harness.report.figures.caption import WIDTH
from tests.support import QUICK, read_result

PATIENCE_MS = 60_000


@pytest.fixture
def link(cli, workdir):
    sweep = ("dataset=crescents", "algorithm=kmeans,dbscan", "preprocess=default,robust")
    assert cli("-m", *sweep, *QUICK, "figures.dpi=100").code == 0
    ui = [sys.executable, "-m", "harness", "ui", "--port", "0"]
    with subprocess.Popen(ui, cwd=workdir, stdout=subprocess.PIPE, text=True) as server:
        try:
            links = (re.search(r"http://127\.0\.0\.1:\S+", line) for line in server.stdout)
            address = next(filter(None, links))[0]
            yield address
        finally:
            server.terminate()
    with socket.socket() as probe:
        assert probe.connect_ex(("127.0.0.1", int(re.search(r":(\d+)", address)[1]))) != 0


def test_a_new_user_finds_the_scores_the_pictures_and_the_report(browser, link, workdir):
    page = browser.new_page(viewport={"width": 1900, "height": 1000})
    page.set_default_timeout(PATIENCE_MS)
    expect.set_options(timeout=PATIENCE_MS)
    records = [read_result(folder) for folder in workdir.glob("results/*/")]
    names = [f"crescents / {name} / seed 0 / preprocess=robust" for name in ("kmeans", "dbscan")]

    def cells(column):
        """From top to bottom, without the summary run's."""
        found = page.locator(f'[role=gridcell][col-id="{column}"]')
        expect(found).to_have_count(len(records) + 1)
        return [c.inner_text() for c in sorted(found.all(), key=lambda c: c.bounding_box()["y"])][
            :-1
        ]

    page.goto(link)
    expect(page.get_by_role("link", name="crescents / kmeans / seed 0")).to_have_count(2)
    scores = sorted((record["metrics"]["score"] for record in records), reverse=True)
    assert [*map(float, cells("metrics.`score`"))] == pytest.approx(scores)
    assert set(cells("tags.`verdict`")) == {record["verdict"]["kind"] for record in records}
    assert set(cells("tags.`algorithm`")) == {"kmeans", "dbscan"}
    data = f"crescents ({records[0]['identity']['data']})"
    assert all(cell.startswith(data) for cell in cells("attributes.`Dataset`"))
    page.screenshot(path=workdir / "runs.png")

    for name in names:
        row = page.get_by_role("row").filter(has=page.get_by_role("link", name=name))
        row.get_by_role("checkbox").first.check()
    page.get_by_role("button", name="Compare", exact=True).click()
    expect(page.get_by_text("Comparing 2 Runs")).to_be_visible()
    # The table holds only the metrics that are in view, in alphabetical order.
    metrics = page.get_by_role("row").filter(has_text="davies_bouldin")
    assert metrics.inner_text().split()[0] == "ari" and "cluster_0/" not in metrics.inner_text()
    page.get_by_text("clusters.png").click()
    page.wait_for_function(
        f"[...document.images].filter(i => i.naturalWidth == {WIDTH}).length > 1"
    )

    page.get_by_role("link", name=re.compile("^[0-9a-f]{32}$")).first.click()
    shown = page.get_by_role("row").filter(has_text="trial_score").inner_text().split()[1]
    best = [max(t["score"] for t in r["trials"] if t["score"] is not None) for r in records]
    assert any(float(shown) == pytest.approx(score) for score in best)

    page.goto("about:blank")
    page.goto(link)
    cells("metrics.`score`")  # The view has loaded.
    page.locator("label:has(input[value=CHART])").click()
    expect(page.get_by_text("score vs. ari")).to_be_visible()
    expect(page.locator(".js-plotly-plot .bars .point").first).to_be_attached()

    address = page.get_by_role("link", name="Report of the latest sweep").get_attribute("href")
    page.goto(urljoin(link, address))
    expect(page.frame_locator("iframe").locator("#answers")).to_contain_text("ranks first")
    assert not (workdir / "mlflow.db").exists()
