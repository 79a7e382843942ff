"""How an experiment looks in MLflow's page: its saved view, its description, and links to it."""

import json
import re
from collections.abc import Mapping

VIEW = "harness"
VIEW_TAG = f"mlflow.sharedViewState.{VIEW}"
DESCRIPTION_TAG = "mlflow.note.content"
DESCRIPTION = (
    "Clustering runs by cluster-harness, one for each data set, method and seed. `score` ranks the "
    "methods on one data set without the truth; `ari` is their agreement with it."
)
LINK = re.compile(r"\A\[Report of the latest sweep\]\(\S*\)\. ")
# In order, with their widths in pixels.
COLUMNS = {
    "metrics.`score`": 75,
    "metrics.`ari`": 65,
    "tags.`verdict`": 100,
    "tags.`algorithm`": 115,
    "attributes.`Dataset`": 150,
    "metrics.`silhouette`": 95,
    "metrics.`stability`": 85,
    "metrics.`n_clusters`": 95,
}
# Those that the page always shows at the left: the tick box, the run's name and its start.
PINNED = {"0": 73, "attributes.`Run Name`": 340, "runDateAndNestInfo": 45}


def runs_page(experiment_id: str) -> str:
    """Without ``workflowType``, MLflow opens on its tracing view and shows no runs."""
    query = f"workflowType=machine_learning&viewStateShareKey={VIEW}"
    return f"#/experiments/{experiment_id}/runs?{query}"


def report_page(experiment_id: str, run_id: str) -> str:
    return f"#/experiments/{experiment_id}/runs/{run_id}/artifacts/report.html"


def experiment_tags() -> dict[str, str]:
    return {VIEW_TAG: _saved_view(), DESCRIPTION_TAG: DESCRIPTION}


def changed_tags(
    tags: Mapping[str, str], experiment_id: str, summary_id: str | None
) -> dict[str, str]:
    """What an experiment with ``tags`` lacks. A description that a user has edited stays."""
    wanted = {key: value for key, value in experiment_tags().items() if not tags.get(key)}
    if summary_id and LINK.sub("", tags.get(DESCRIPTION_TAG, "")) in ("", DESCRIPTION):
        link = f"[Report of the latest sweep]({report_page(experiment_id, summary_id)})"
        wanted[DESCRIPTION_TAG] = f"{link}. {DESCRIPTION}"
    return wanted


def _saved_view() -> str:
    """In the form that the page's own Share button saves."""
    charts: list[dict[str, object]] = [
        {"type": "BAR", "metricKey": "score"},
        {"type": "BAR", "metricKey": "ari"},
        *(
            {"type": "SCATTER", "xaxis": _axis(x), "yaxis": _axis(y), "runsCountToCompare": 100}
            for x, y in (("score", "ari"), ("silhouette", "stability"))
        ),
    ]
    section = {"uuid": "scores", "name": "Main scores", "display": True, "isReordered": True}
    return json.dumps(
        {
            "orderByKey": "metrics.`score`",
            "orderByAsc": False,
            "selectedColumns": list(COLUMNS),
            "columnOrder": [*PINNED, *COLUMNS],
            "columnWidths": PINNED | COLUMNS,
            "runsHiddenMode": "SHOW_ALL",
            "isAccordionReordered": True,
            "compareRunSections": [section],
            "compareRunCharts": [
                chart | {"uuid": f"chart-{number}", "metricSectionId": section["uuid"]}
                for number, chart in enumerate(charts)
            ],
        }
    )


def _axis(metric: str) -> dict[str, str]:
    return {"type": "METRIC", "key": metric}
