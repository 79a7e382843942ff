"""Leaderboards as text, Markdown, JSON or CSV."""

import re
from collections.abc import Sequence
from typing import Any

import pandas as pd

from harness.benchmark.leaderboard import Board, Row
from harness.core.text import aligned, number
from harness.store.formats import csv_text, json_text

METRICS = (
    "score", "silhouette", "null_silhouette", "stability", "null_stability", "stability_min",
    "dunn", "calinski_harabasz", "ari", "ari_lost", "nmi", "n_clusters", "noise_fraction",
    "p_value",
)  # fmt: skip
# The columns for reading: metric and heading.
SHOWN = {
    "score": "score",
    "silhouette": "silhouette (null)",
    "stability": "stability (null)",
    "ari": "ARI",
    "noise_fraction": "noise",
}
CAPTIONS = {
    "clusters": "Ranked without the truth.",
    "inconclusive": "No separated groups were shown, so read this ranking with caution.",
    "none": "This is one population, so no partition below is a finding and none is ranked.",
}
SIZES_SHOWN = 6


def formatted(boards: Sequence[Board], style: str) -> str:
    if style == "json":
        return json_text(records(boards))
    if style == "csv":
        return csv_text(pd.DataFrame([_flat(record) for record in records(boards)]))
    return "\n".join(map(_markdown if style == "markdown" else _text, boards))


def records(boards: Sequence[Board]) -> list[dict[str, Any]]:
    return [
        {
            "dataset": board.dataset,
            "board": board.title,
            "verdict": board.verdict,
            "rank": board.rank(row),
            "algorithm": row.algorithm,
            "method": row.label,
            "fitted_algorithm": row.typical.tags["fitted_algorithm"],
            "n_runs": len(row.runs),
            **{
                key: value
                for metric in METRICS
                for key, value in ((metric, row.mean(metric)), (f"{metric}_sd", row.spread(metric)))
            },
            "sizes": row.typical.tags["sizes"],
            "params": row.params,
            "flags": list(row.flags),
            "seeds": [int(run.params["seed"]) for run in row.runs],
            "run_ids": [run.run_id for run in row.runs],
        }
        for board in boards
        for row in board.rows
    ]


def cells(board: Board) -> list[list[str]]:
    """The heading and rows of a board for reading. Columns that say nothing are left out."""
    shown = [
        metric
        for metric in SHOWN
        if any(row.mean(metric) if metric == "noise_fraction" else row.values(metric)
               for row in board.rows)
    ]  # fmt: skip
    heading = ["#", "algorithm", "seeds", *(SHOWN[metric] for metric in shown), "sizes", "flags"]
    return [heading] + [
        [
            str(board.rank(row) or "-"),
            _name(row),
            str(len(row.runs)),
            *(_estimate(row, metric) for metric in shown),
            _sizes(row),
            _flags(row),
        ]
        for row in board.rows
    ]


def caption(board: Board) -> str:
    several = any(len(row.runs) > 1 for row in board.rows)
    seeds = board.verdicts.total()
    share = f" on {board.verdicts[board.verdict]} of {seeds} seeds" if seeds > 1 else ""
    sentences = [f"Verdict{share}: {board.verdict}.", CAPTIONS[board.verdict]]
    if board.rank(board.rows[0]) and len(board.rows) > 1 and board.ari_lost is not None:
        sentences.append(f"The first loses {board.ari_lost:.2f} of ARI against the best.")
    return " ".join(sentences + ["Mean ± sd over seeds."] * several)


def _name(row: Row) -> str:
    chosen = row.typical.tags["fitted_algorithm"]
    return row.label if chosen == row.algorithm else f"{row.label}: {chosen}"


def _text(board: Board) -> str:
    return f"{board.title}\n{caption(board)}\n{aligned(cells(board))}\n"


def _markdown(board: Board) -> str:
    heading, *rows = ([_escaped(cell) for cell in row] for row in cells(board))
    table = "\n".join(f"| {' | '.join(row)} |" for row in (heading, ["---"] * len(heading), *rows))
    return f"### {_escaped(board.title)}\n\n{caption(board)}\n\n{table}\n"


def _escaped(text: str) -> str:
    """An underscore inside a word is not emphasis, so it can stay as it is."""
    return re.sub(r"[\\`*\[\]<>|~$&!]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", " ".join(text.split()))


def _estimate(row: Row, metric: str) -> str:
    spread = row.spread(metric)
    null = row.mean(f"null_{metric}")
    text = number(row.mean(metric)) + ("" if spread is None else f" ± {spread:.2f}")
    return text if null is None else f"{text} ({null:.2f})"


def _sizes(row: Row) -> str:
    sizes, k = row.typical.tags["sizes"].split("/"), int(row.typical.metrics["n_clusters"])
    return "/".join(sizes[:SIZES_SHOWN]) + (f"/… ({k})" if k > SIZES_SHOWN else "") or "-"


def _flags(row: Row) -> str:
    n = len(row.runs)
    return ", ".join(code if c == n else f"{code} ({c}/{n})" for code, c in row.flags.items())


def _flat(record: dict[str, Any]) -> dict[str, Any]:
    lists = {key: " ".join(map(str, record[key])) for key in ("flags", "seeds", "run_ids")}
    return record | lists | {"params": " ".join(f"{k}={v}" for k, v in record["params"].items())}
