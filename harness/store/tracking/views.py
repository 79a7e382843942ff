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
SHOWN_TAGS = ("algorithm", "verdict")
SHOWN_METRICS = ("score", "ari", "silhouette", "stability", "n_clusters")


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
    opening = f"{DESCRIPTION} [Report of the latest sweep]("
    described = tags.get(DESCRIPTION_TAG) or DESCRIPTION
    is_ours = described == DESCRIPTION or re.fullmatch(rf"{re.escape(opening)}\S*\)", described)
    if summary_id and is_ours:
        wanted[DESCRIPTION_TAG] = f"{opening}{report_page(experiment_id, summary_id)})"
    return wanted


def _saved_view() -> str:
    """In the form that the page's own Share button saves."""
    columns = [
        "attributes.`Dataset`",
        *(f"tags.`{name}`" for name in SHOWN_TAGS),
        *(f"metrics.`{name}`" for name in SHOWN_METRICS),
    ]
    charts = [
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
            "selectedColumns": columns,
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
