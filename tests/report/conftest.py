import numpy as np
import pandas as pd
import pytest

import harness


@pytest.fixture(scope="session")
def evaluate():
    def quickly(table, algorithm="kmeans", **settings):
        protocol = {"n_resamples": 5, "gap_references": 0}
        return harness.evaluate(table, algorithm, protocol=protocol, **settings)

    return quickly


@pytest.fixture
def patients():
    """Three plain groups of 90, 60 and 40, with gaps, a category, outcomes and survival."""
    rng = np.random.default_rng(0)
    group = np.repeat([0, 1, 2], [90, 60, 40])
    n = len(group)
    table = pd.DataFrame(
        {
            "crp": rng.lognormal(np.array([1.0, 4.0, 1.0])[group], 0.3),
            "albumin": rng.normal(np.array([42, 30, 42])[group], 2),
            "glucose": rng.normal(np.array([90, 90, 190])[group], 8),
            "ward": rng.choice(["north", "south", "east"], n),
            "died": rng.random(n) < np.array([0.2, 0.6, 0.3])[group],
            "stay": rng.gamma(3 + group, 2),
            "days": np.ceil(rng.exponential(np.array([60, 20, 40])[group])),
            "event": (rng.random(n) < 0.7).astype(int),
        }
    )
    table.loc[::17, "albumin"] = np.nan
    table.loc[::23, ["stay", "days"]] = np.nan
    return table


@pytest.fixture
def studied(evaluate, patients):
    survival = {"time": "days", "event": "event"}
    roles = {"outcomes": ["died", "stay"], "survival": survival}
    return evaluate(patients, n_clusters=3, preprocess={"transform": "log1p", "pca": 3}, **roles)


@pytest.fixture
def opened(browser):
    """Open a file, and check that it loads alone, quietly, with nothing clipped or overlapping."""

    def open_file(file, width=980):
        page, trouble = browser.new_page(viewport={"width": width, "height": 900}), []
        address = file.resolve().as_uri()
        page.on("console", lambda message: trouble.append(message.text))
        page.on("pageerror", lambda error: trouble.append(str(error)))
        page.on("request", lambda r: r.url.startswith((address, "data:")) or trouble.append(r.url))
        page.goto(address)
        assert trouble + page.evaluate(LAYOUT_FAULTS) == []
        return page

    return open_file


LAYOUT_FAULTS = """() => {
  const faults = [], box = element => element.getBoundingClientRect();
  if (document.documentElement.scrollWidth > innerWidth) faults.push("wider than the window");
  for (const image of document.images) if (!image.naturalWidth) faults.push(image.alt);
  for (const cell of document.querySelectorAll("td, th"))
    if (cell.scrollWidth > cell.clientWidth + 1) faults.push("overflows: " + cell.textContent);
  for (const svg of document.querySelectorAll("svg")) {
    const frame = box(svg), level = [];
    for (const text of svg.querySelectorAll("text")) {
      const a = box(text);
      if (a.left < frame.left - 1 || a.right > frame.right + 1 || a.top < frame.top - 1
          || a.bottom > frame.bottom + 1) faults.push("clipped: " + text.textContent);
      if (text.getCTM().b) continue;
      const slack = 0.3 * a.height;
      if (level.some(b => a.left < b.right - 1 && b.left < a.right - 1
          && a.top < b.bottom - slack && b.top < a.bottom - slack))
        faults.push("overlaps: " + text.textContent);
      level.push(a);
    }
  }
  return faults;
}"""
