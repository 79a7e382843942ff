"""What a sweep's report says of each leaderboard. Its size is bounded, however long the sweep."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import pandas as pd

from harness.analysis.stability import DOUBTFUL
from harness.benchmark.formats import caption, cells, formatted, no_groups
from harness.benchmark.leaderboard import Board
from harness.core.text import counted
from harness.report import agreement, drawings
from harness.report.agreement import Artifacts
from harness.report.answer import CAUTION, VERDICTS
from harness.report.pages import data_uri
from harness.report.wording import fixed, joined
from harness.store.formats import csv_text
from harness.store.tracking.store import Store

# The most boards that are listed, the most that get figures, and the most rows of each.
LISTED_BOARDS = 40
DETAILED_BOARDS = 8
LISTED_ROWS = 30
# From this adjusted Rand index, two methods are said to find much the same groups.
ALIKE = 0.8


def board_parts(store: Store, boards: Sequence[Board]) -> tuple[dict[str, Any], dict[str, str]]:
    """The template's values, and tables by path."""
    artifacts = Artifacts(store)
    sections = [_section(board) for board in boards[:LISTED_BOARDS]]
    files = {"tables/leaderboard.csv": formatted(boards, "csv")}
    pairs = {}
    for section, board in zip(sections, boards[:DETAILED_BOARDS], strict=False):
        section |= _details(board, artifacts)
        pairs[board.title] = section["ari"].stack()
    files["tables/agreement.csv"] = csv_text(
        pd.concat(pairs, names=["board", "method", "other"]).round(3).reset_index(name="ari")
    )
    families = {
        family[0].title: rows
        for family in agreement.preparations(boards)[:DETAILED_BOARDS]
        if (rows := agreement.robustness(family, artifacts))
    }
    if families:
        flat = [{"board": title} | asdict(r) for title, own in families.items() for r in own]
        files["tables/preparation.csv"] = csv_text(pd.DataFrame(flat).round(3))
    n_runs = sum(len(row.runs) for board in boards for row in board.rows)
    names = sorted({board.runs[0].tags["dataset_name"] for board in boards})
    values = {
        "title": f"Sweep of {counted(n_runs, 'run')} on {joined(names, 6)}",
        "sections": sections,
        "n_boards": len(boards),
        "families": families,
        "least_jaccard": DOUBTFUL,
        "n_lost": len(artifacts.lost),
        "n_sampled": agreement.COMPARED_ROWS if artifacts.sampled else None,
    }
    return values, files


def _section(board: Board) -> dict[str, Any]:
    heading, *rows = cells(board)
    n_seeds = board.verdicts.total()
    share = f" ({board.verdicts[board.verdict]} of {n_seeds} seeds)" * (n_seeds > 1)
    return {
        "title": board.title,
        "kind": board.verdict,
        "verdict": VERDICTS[board.verdict] + share,
        "answer": _answer(board),
        "caption": caption(board),
        "heading": heading,
        "rows": list(zip(rows, board.rows[:LISTED_ROWS], strict=False)),
        "n_rows": len(rows),
        "command": board.rows[0].typical.tags["command"],
    }


def _answer(board: Board) -> str:
    best = board.rows[0]
    if board.verdict == "none":
        return no_groups(board)
    if board.rank(best) is None:
        return "No method gave a usable partition."
    found = counted(int(best.typical.metrics["n_clusters"]), "cluster")
    lead = f"{best.label} ranks first, with" if board.rows[1:] else f"{best.label} finds"
    if tied := [row.label for row in board.rows[1:] if board.rank(row) == 1]:
        lead = f"{best.label} ranks first, tied with {joined(tied, 4)}, and finds"
    return f"{lead} {found}." + f" {CAUTION}" * (board.verdict != "clusters")


def _details(board: Board, artifacts: Artifacts) -> dict[str, Any]:
    runs = agreement.on_one_seed(board)
    matrix = agreement.pairwise_ari(runs, artifacts)
    trees = [run for _, run in runs if run.tags["fitted_algorithm"] == "agglomerative"]
    linkages = artifacts.plot(trees[0], "linkages") if trees else None
    details = {
        "seed": runs[0][1].params["seed"],
        "n_compared": len(runs),
        "projections": [
            (row.label, run.metrics, data_uri(image))
            for row, run in runs
            if (image := artifacts.plot(run, "pca"))
        ],
        "linkages": linkages and data_uri(linkages),
        "ari": matrix,
    }
    if len(matrix) > 1:
        details["heat_map"] = drawings.heat_map(matrix, 1, "Adjusted Rand index")
        details["agreement"] = _agreement(matrix)
    return details


def _agreement(matrix: pd.DataFrame) -> str:
    first, others = matrix.index[0], matrix.iloc[0, 1:]
    if alike := list(others.index[others >= ALIKE]):
        verb = "find" if alike[1:] else "finds"
        return f"{joined(alike)} {verb} much the same partition as {first} (ARI {ALIKE} or more)."
    return f"No other method finds the partition of {first}: the best ARI is {fixed(others.max())}."
