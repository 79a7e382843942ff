"""What a sweep's report says across its leaderboards: the overall ranking, and the curves."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from functools import partial
from typing import Any

import pandas as pd

from harness.benchmark import overall_formats
from harness.benchmark.criteria import CRITERIA, Criterion
from harness.benchmark.curves import Curves, curves
from harness.benchmark.overall import overall
from harness.core.job import Figures
from harness.report.figures.benchmark import against_setting, critical_difference
from harness.report.figures.style import render
from harness.report.pages import data_uri
from harness.store.formats import csv_text
from harness.store.tracking.runs import StoredRun

# The most figures of curves, and the most methods in any figure. The tables hold all.
DRAWN_CURVES = 8
DRAWN_METHODS = 24
SCREEN = Figures(dpi=200)


def overview(runs: Sequence[StoredRun], by: Criterion) -> tuple[dict[str, Any], dict[str, str]]:
    """The template's values, and tables by path. With a truth, ARI stands beside ``by``."""
    has_truth = any("ari" in run.metrics for run in runs)
    criteria = [by] + [CRITERIA["ari"]] * (has_truth and not by.uses_truth)
    rankings, tables = [], {}
    for board in (overall(runs, criterion) for criterion in criteria):
        if board.compares:
            heading, *rows = overall_formats.cells(board)
            test = board.test if board.test and len(board.standings) <= DRAWN_METHODS else None
            ranking = {
                "title": overall_formats.title(board),
                "answer": " ".join(overall_formats.answer(board)),
                "notes": " ".join(overall_formats.notes(board)),
                "heading": heading,
                "rows": rows,
                "image": test and _image(partial(critical_difference, test)),
            }
            rankings.append(ranking)
            tables[f"tables/overall_{board.by.key}.csv"] = overall_formats.formatted(board, "csv")

    drawn: list[tuple[Curves, str]] = []
    points, found = [], list(curves(runs))
    for along in found:
        panels = {each.key: lines for each in criteria if (lines := along.lines(each))}
        points += [
            {"data": along.title, "setting": along.setting, "metric": metric, "method": label}
            | asdict(point)
            for metric, lines in panels.items()
            for label, line in lines.items()
            for point in line
        ]
        if panels and len(drawn) < DRAWN_CURVES and len(along.methods) <= DRAWN_METHODS:
            drawn.append((along, _image(partial(against_setting, along.setting, panels))))
    if points:
        tables["tables/curves.csv"] = csv_text(pd.DataFrame(points))
    return {"rankings": rankings, "curves": drawn, "n_curves": len(found)}, tables


def _image(draw: Callable[[], Any]) -> str:
    return data_uri(render(draw, SCREEN))
