"""The project's own thresholds, checked as a user's are."""

from tests.support import QUICK, ROOT

GATES = ROOT / "tests/gates"


def test_defaults_find_the_groups_on_ten_seeds(cli):
    for dataset, algorithms in (
        ("crescents", "dbscan"),
        ("phenotypes", "kmeans,fuzzy_cmeans,mean_shift"),
    ):
        sweep = cli("-m", f"dataset={dataset}", f"algorithm={algorithms}", "seed=range(10)", *QUICK)
        assert sweep.code == 0, sweep.err
    checked = cli("check", GATES / "defaults.yaml")
    assert checked.code == 0, checked.out


def test_hcv_reproduces_the_published_figures(cli, hcv_file, monkeypatch):
    monkeypatch.setenv("HARNESS_DATA", str(hcv_file.parent))
    assert "0.4991" in cli("dataset=hcv", "algorithm=kmeans").out
    dbscan = ("algorithm=dbscan", "algorithm.eps=1.52", "algorithm.min_samples=12")
    assert "More than half" in cli("dataset=hcv", f"dataset.path={hcv_file}", *dbscan).out
    checked = cli("check", GATES / "hcv.yaml")
    assert checked.code == 0, checked.out


def test_the_documented_relative_gate(workdir):
    page = (ROOT / "docs/comparing.md").read_text(encoding="utf-8")
    example = page.partition("As a pytest test:\n\n```python")[2].partition("```")[0]
    exec(example, names := {})
    names["test_dbscan_is_no_worse_than_kmeans"](workdir)
