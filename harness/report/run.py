"""One run's report, with the tables and drawings that come as files beside it."""

from dataclasses import dataclass
from typing import Any

from markupsafe import Markup

from harness.analysis.diagnostics import Diagnostics
from harness.analysis.findings import Findings
from harness.analysis.flags import silhouette_reading
from harness.analysis.profiles.clusters import ALL
from harness.analysis.profiles.description import SKEWED, Description
from harness.analysis.profiles.disclosure import LEAST_ROWS, published
from harness.core.job import Figures
from harness.core.labels import NOISE
from harness.core.shared import Shared
from harness.report import bedside, drawings, outcomes, sensitivity
from harness.report.figures.gallery import run_figures
from harness.report.methods import Methods
from harness.report.notebook import summary_html
from harness.report.pages import data_uri, fill
from harness.report.palette import SHOWN, colour
from harness.report.parameters import settings_text
from harness.report.table_one import table_one
from harness.report.tables import table_files
from harness.search.advisers import Advice
from harness.store.formats import csv_text
from harness.store.record import Record, title

# The heat map's darkest shade, in standard deviations.
DARKEST_SHIFT = 2


@dataclass(frozen=True, eq=False)
class _DataPart:
    """What the report says of the data alone, made once for all runs on it."""

    html: Markup
    files: dict[str, str]


def report_files(
    found: Findings, seen: Diagnostics, record: Record, figures: Figures, shared: Shared
) -> dict[str, bytes]:
    """Contents by relative path. ``record`` says what was run, and with which versions."""
    images = run_figures(found, seen, figures, shared)
    data = shared.once("data section", lambda: _data_part(found, seen.description))
    table = table_one(found)
    groups = _groups(found)
    files = data.files | table_files(found, table)
    if len(groups) > 2 and table.shifts.size:
        swatches = [groups[name]["colour"] for name in table.shifts]
        files["plots/profiles.svg"] = drawings.heat_map(
            table.shifts, DARKEST_SHIFT, "Standard deviations from the overall mean", swatches, 1
        )
    sources = {name: data_uri(image) for name, image in images.items()}
    overall = found.metrics.get("silhouette")
    files["report.html"] = fill(
        "run.html",
        title=title(record),
        record=record,
        found=found,
        n_drawn=len(seen.labels),
        kind=found.verdict.kind,
        summary=summary_html(found),
        has_details=any(flag.detail for flag in found.flags),
        images=sources,
        settings_text=settings_text,
        reason=record["reason"],
        elbow=seen.advice and seen.advice.elbow_k,
        advice=_advice(seen.advice),
        overall_reading=None if overall is None else silhouette_reading(overall),
        groups=groups,
        table_one=table,
        heat_map=files.get("plots/profiles.svg"),
        outcomes=outcomes.section({"": found.labelled_outcomes}, groups, sources, found.noun),
        bedside=bedside.section(found, groups),
        sensitivity=sensitivity.section(found, sources),
        truth=found.truth[[name for name in found.truth if name in groups]],
        data=data.html,
        methods=Methods(found, seen, record["versions"]),
        least_rows=LEAST_ROWS,
    )
    plots = {f"plots/{name}.{figures.format}": image for name, image in images.items()}
    return plots | {name: text.encode() for name, text in files.items()}


def _groups(found: Findings) -> dict[str, dict[str, Any]]:
    """The headings of the groups that the page shows, by their name in the tables."""
    groups = {ALL: {"label": "All", "name": "", "colour": "", "size": found.n_used}}
    for cluster, name in zip(found.clusters[:SHOWN], found.names, strict=False):
        label = str(cluster.number)
        groups[label] = {
            "label": label, "name": name, "colour": colour(cluster.number), "size": cluster.size,
        }  # fmt: skip
    if noise := found.n_noise:
        groups["noise"] = {"label": "noise", "name": "", "colour": colour(NOISE), "size": noise}
    return groups


def _advice(advice: Advice | None) -> dict[int, list[str]]:
    """The advisers that favour each number of clusters."""
    favoured: dict[int, list[str]] = {}
    for name, k in advice.choices.items() if advice else ():
        if k:
            favoured.setdefault(k, []).append(f"the {name}")
    return favoured


def _data_part(found: Findings, description: Description) -> _DataPart:
    columns, correlations = description.columns, description.correlations
    files = {"tables/features.csv": csv_text(published(columns))}
    if description.shapes:
        files["plots/distributions.svg"] = drawings.distributions(
            [(found.label_with_unit(name), shapes) for name, shapes in description.shapes.items()]
        )
    if len(correlations) > 1:
        labelled = correlations.rename(index=found.label, columns=found.label)
        files["plots/correlations.svg"] = drawings.heat_map(labelled, 1, "Spearman correlation")
        named = correlations.round(3).reset_index(names="feature", allow_duplicates=True)
        files["tables/correlations.csv"] = csv_text(named)
    roles: dict[tuple[str, str], list[str]] = {}
    for column in found.columns:
        roles.setdefault((column.role, column.note), []).append(column.name)
    html = fill(
        "data.html",
        n_rows=found.n_rows,
        n_used=found.n_used,
        n_described=description.n_rows,
        n_features=len(columns),
        n_numeric=len(found.recipe.numeric),
        n_correlated_rows=description.n_correlated_rows,
        why_left_out=found.why_left_out,
        n_correlated=len(correlations),
        n_imputed=found.n_imputed,
        settings=found.recipe.settings,
        roles=roles,
        features=found.features,
        skewed={
            name: list(columns["feature"][columns[name].abs() > SKEWED])
            for name in columns.columns.intersection(["skewness", "skewness_after"])
        },
        columns=columns[columns["feature"].isin(description.notable)].to_dict("records"),
        distributions=files.get("plots/distributions.svg"),
        correlations=files.get("plots/correlations.svg"),
    )
    return _DataPart(html, files)
