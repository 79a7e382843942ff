"""A run's report, as the command writes it and a browser shows it."""

import io
import re
import shlex
from xml.etree import ElementTree

import matplotlib.style
import numpy as np
import pandas as pd
import pytest
from PIL import Image, ImageColor
from statsmodels.duration.survfunc import survdiff

from harness.analysis.diagnostics import diagnose
from harness.analysis.findings import interpret
from harness.cohorts.generated import crescents, gaussian_null, subtypes
from harness.cohorts.tables import cohort_from_frame
from harness.core.job import Figures
from harness.core.shared import Shared
from harness.report import drawings
from harness.report.figures import clusters, gallery, style
from harness.report.palette import GREY, colour
from tests.support import QUICK, read_result

ODD_NAMES = ["<b>x</b>", "$a_b$", "=1+1", "a & {{ b }}"]
SURVIVAL = ("dataset.survival.time=days", "dataset.survival.event=event")


@pytest.fixture
def run(cli, workdir):
    """The output folder of a run, on a table if one is given."""

    def finished(*settings, table=None):
        if table is not None:
            table.to_csv(workdir / "cohort.csv", index=False)
            settings = ("dataset=table", "dataset.path=cohort.csv", *settings)
        done = cli("algorithm=kmeans", *QUICK, *settings, "output=out")
        assert done.code == 0, done.err
        return workdir / "out"

    return finished


def normal(n, p):
    values = np.random.default_rng(0).normal(size=(n, p)) + 6 * (np.arange(n) % 2)[:, None]
    return pd.DataFrame(values).add_prefix("marker ")


def test_hcv_shows_the_weak_cluster_behind_the_mean(run, opened, hcv_file):
    page = opened(run("dataset=hcv", f"dataset.path={hcv_file}") / "report.html")
    answer = page.inner_text(".answer")
    assert "overall silhouette of 0.50, stratum 1 (38 rows) has a silhouette of 0.04" in answer
    assert "the elbow says k = 3; the silhouette says k = 2" in " ".join(
        page.inner_text("body").split()
    )
    assert "3=Cirrhosis\t6\t24" in page.inner_text("#truth")
    for words in ("31 missing values", "log(1 + x)", "25 random starts", "5 bootstrap resamples"):
        assert words in page.inner_text("#methods")


def test_heart_failure_survival(run, opened, shared):
    table = pd.read_csv(shared("tables/heart_failure_clinical_records_dataset.csv"))
    out = run("dataset.survival.time=time", "dataset.survival.event=DEATH_EVENT", table=table)
    known = table.assign(cluster=pd.read_csv(out / "assignments.csv")["cluster"])
    known = known[known["cluster"] >= 0]
    expected = survdiff(known["time"], known["DEATH_EVENT"], known["cluster"])[1]
    assert read_result(out)["outcomes"]["survival"]["p_value"] == pytest.approx(expected)
    assert opened(out / "report.html").get_by_alt_text("Kaplan–Meier curves").is_visible()


@pytest.mark.parametrize(
    ("table", "settings", "words"),
    [
        (None, ["dataset=crescents", "algorithm=dbscan"], "dense enough to be the core"),
        (None, ["dataset=subtypes", "algorithm=agglomerative"], "10 principal components"),
        (
            None,
            ["algorithm=dbscan", "algorithm.eps=0.001", "algorithm.min_samples=5"],
            "no cluster",
        ),
        (None, ["algorithm.n_clusters=1"], "found one cluster"),
        (None, ["algorithm.n_clusters=70"], "55 smaller ones"),
        (normal(10, 1), [], "10 rows and 1 feature"),
        (normal(10, 3), ["algorithm.n_clusters=3"], "too small to describe"),
        (normal(240, 100), ["algorithm.n_clusters=12"], "40 of 100 variables"),
        (normal(20, 5000), ["algorithm.n_clusters=2"], "first 100 of 5000"),
        (normal(40, 3).add_suffix(" of a very WIDE name, 血清" * 5), [], "Table 1"),
        (
            normal(40, 4) > 3,
            ["preprocess=gower", "algorithm=agglomerative", "algorithm.linkage=average"],
            "Gower",
        ),
        (normal(40, 3) * [1e-12, 1, 1e14], ["preprocess=raw"], "not rescaled"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_awkward_results_give_a_sane_page(run, opened, table, settings, words):
    out = run(*settings, table=table)
    text = opened(out / "report.html").inner_text("body")
    assert words in text
    assert not re.search(r"\b(nan|None|inf)\b", text)
    assert (out / "report.html").stat().st_size < 1_000_000


def test_without_groups_nothing_is_presented_as_a_finding(run, opened):
    out = run("dataset=gaussian_null", "dataset.n=100", "dataset.n_features=3")
    page = opened(out / "report.html")
    assert (
        page.inner_text(".answer h2")
        == "No evidence of clusters; the rows are divided into 2 strata"
    )
    assert page.get_by_text("; not shown to be separate").count() == 2
    assert "no evidence of subgroups" in page.inner_text(".caution")
    assert page.get_by_alt_text("The verdict's tests").is_visible()


def test_real_groups_hold_up_and_the_choice_is_explained(run, opened):
    out = run("dataset=phenotypes", "algorithm=auto")
    page, record = opened(out / "report.html"), read_result(out)
    assert page.inner_text(".answer h2") == "Evidence of clusters; this method finds 3"
    assert page.get_by_text("Holds up").count() == 3
    assert f"{record['metrics']['null_silhouette']:.2f}" in page.inner_text(".answer")
    assert record["reason"] in page.inner_text("body")
    assert page.locator("#runners-up tbody tr").count() == 1 + len(record["runners_up"])


def test_stable_slices_of_real_groups_do_not_hold_up(evaluate):
    html = evaluate(crescents().features, n_clusters=6)._repr_html_()
    assert "Evidence of clusters, but these 6 strata are not shown to be them" in html
    assert "Holds up" not in html


def test_unassigned_rows_are_not_noise(run, opened, patients):
    out = run(
        "preprocess=complete_cases", "dataset.outcomes=[stay,died]", *SURVIVAL, table=patients
    )
    text = opened(out / "report.html", width=400).inner_text("body")
    assert f"{patients['albumin'].isna().sum()} rows with a missing value stayed unassigned" in text
    assert "noise" not in set(pd.read_csv(out / "tables/profiles.csv")["cluster"])
    assert f"{patients['albumin'].count()} analysed (12 left out" in text


def test_names_appear_as_typed(run, opened, patients):
    table = patients.rename(columns=dict(zip(patients, ODD_NAMES, strict=False)))
    table = table.rename(columns={"days": "$t_0$"})
    survival = ("dataset.survival.time='$t_0$'", "dataset.survival.event=event")
    out = run(*survival, "figures.format=svg", table=table)
    page = opened(out / "report.html")
    assert page.locator("b").count() == 0
    assert all(name in page.locator(".table-one").first.inner_text() for name in ODD_NAMES)
    for plot in ("profiles", "correlations", "distributions"):
        assert set(ODD_NAMES[:3]) <= set(
            ElementTree.parse(out / f"plots/{plot}.svg").getroot().itertext()
        )
    # Matplotlib draws letters as shapes, and would set mathematics in a slanted font.
    assert "$t_0$" in (drawn := (out / "plots/survival.svg").read_text())
    assert "Oblique" not in drawn
    assert "'=1+1" in set(pd.read_csv(out / "tables/profiles.csv")["feature"])


def test_shared_files_hold_no_single_row(run, patients):
    table = patients.assign(patient_id=[f"SECRET{i}" for i in range(len(patients))])
    table.loc[0, ["glucose", "ward", "stay"]] = [7654.321, "PRISON", 4321.987]
    table.loc[1, "patient_id"] = "SECRET2"
    untamed = ("preprocess.scale=standard", "algorithm.n_clusters=4")
    out = run("dataset.outcomes=[stay]", *SURVIVAL, *untamed, table=table)
    assert read_result(out)["clusters"][-1]["size"] == 1
    shared = {file.name: file for place in ("", "shared/") for file in out.glob(f"{place}tables/*")}
    files = [out / "report.html", *shared.values(), *out.glob("plots/*.svg")]
    text = re.sub(r"base64,[^\"]*", "", "".join(file.read_text() for file in files))
    assert not re.search(r"SECRET|PRISON|\b7,?654|\b4,?32[12]|See row", text)
    assert set(pd.read_csv(out / "tables/profiles.csv")["cluster"]) == {"all", "0", "1", "2"}


def test_a_cluster_has_one_colour_everywhere(run):
    out = run("dataset=crescents", "algorithm=dbscan", "figures.dpi=100")
    pixels = {rgb for _, rgb in Image.open(out / "plots/silhouette.png").convert("RGB").getcolors()}
    assert {ImageColor.getrgb(shade) for shade in (colour(0), colour(1), "white")} <= pixels
    for name in ("report.html", "plots/profiles.svg"):
        assert all(shade in (out / name).read_text() for shade in (colour(0), colour(1), GREY))


def test_the_printed_command_repeats_the_run(run, opened, cli, workdir):
    out = run("dataset=icu", "seed=3")
    _, *arguments = shlex.split(opened(out / "report.html").inner_text("#command"))
    assert cli(*arguments, "output=again").code == 0
    assert (workdir / "again/report.html").read_bytes() == (out / "report.html").read_bytes()


@pytest.mark.parametrize("name", ["tsne", "umap"])
def test_projections_come_on_request_as_pictures_only(run, name):
    if name == "umap":
        pytest.importorskip("umap")
    out = run(f"figures.projections=[{name}]", "figures.neighbours=4", "dataset.n=30")
    assert (out / f"plots/{name}.png").is_file()
    assert (out / "report.html").read_text().count("A picture only") == 1
    assert re.search(r" 4( nearest neighbours)? served for", (out / "report.html").read_text())


def test_a_projection_that_cannot_be_drawn_is_refused_at_once(cli, monkeypatch):
    assert "Did you mean 'tsne'" in cli("figures.projections=[t-sne]").err
    monkeypatch.setattr("harness.core.job.find_spec", lambda name: None)
    assert ".[umap]" in cli("figures.projections=[umap]").err


def test_a_sweep_draws_the_data_once(cli, monkeypatch):
    drawn = []
    for module, name in ((drawings, "distributions"), (gallery.choices, "number_of_clusters")):
        draw = getattr(module, name)
        monkeypatch.setattr(module, name, lambda *a, draw=draw: drawn.append(draw) or draw(*a))
    assert cli("-m", "algorithm=kmeans,kmedians", "algorithm.n_clusters=2,3", *QUICK).code == 0
    assert len(drawn) == len(set(drawn)) == 2


@pytest.mark.parametrize("form", ["png", "svg"])
def test_a_figure_owes_nothing_to_those_drawn_before_it(monkeypatch, evaluate, patients, form):
    followed = cohort_from_frame(patients, survival={"time": "days", "event": "event"})
    cases = [(followed, "agglomerative"), (crescents(), "dbscan"), (subtypes(n=90), "auto")]
    cases += [(followed, "kmeans"), (gaussian_null(n=60), "hdbscan")]

    def drawn():
        results = (evaluate(cohort, algorithm) for cohort, algorithm in cases)
        figures = Figures(form, dpi=72)
        seen = ((interpret(r), diagnose(r, figures, Shared())) for r in results)
        return [gallery.run_figures(*both, figures, Shared()) for both in seen]

    reused = drawn()
    monkeypatch.setattr(style, "_laid_out", style._laid_out.__wrapped__)
    assert drawn() == reused
    assert {"survival", "dendrogram", "k_distance", "verdict"} <= set().union(*reused)


def test_the_notebook_summary_is_escaped(evaluate, patients):
    html = evaluate(patients[["crp", "glucose"]].set_axis(ODD_NAMES[:2], axis=1))._repr_html_()
    assert "high &lt;b&gt;x&lt;/b&gt;" in html
    assert "<b>" not in html


def test_a_png_looks_as_matplotlib_would_save_it(evaluate, patients):
    def drawn():
        return clusters.stability(evaluate(patients, n_clusters=3).stability.jaccards)

    def blurred(image):
        return np.asarray(Image.open(io.BytesIO(image)).convert("RGB").reduce(25), float)

    ours = style.render(drawn, Figures(dpi=200))
    with matplotlib.style.context(style.SETTINGS, after_reset=True):
        drawn().savefig(theirs := io.BytesIO(), dpi=200)
    assert np.abs(blurred(ours) - blurred(theirs.getvalue())).max() < 25
