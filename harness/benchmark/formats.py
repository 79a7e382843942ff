"""Leaderboards as text, Markdown, JSON or CSV."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd

from harness import metrics
from harness.benchmark.current import SETTINGS, settings
from harness.benchmark.leaderboard import Board, Row
from harness.core.text import aligned, number
from harness.store.formats import csv_text, json_text
from harness.store.tracking.runs import P_AT_FLOOR

METRICS = (
    "score", *metrics.METRICS, "null_silhouette", "stability", "null_stability", "stability_min",
    "ari_lost", "n_clusters", "noise_fraction", "p_value",
)  # fmt: skip
# The columns for reading: metric and heading.
SHOWN = {
    "score": "score",
    **{metric.key: metric.heading for metric in metrics.INTERNAL if metric.heading},
    "stability": "stability",
    **{metric.key: metric.heading for metric in metrics.EXTERNAL if metric.heading},
    "noise_fraction": "noise",
}
SIZES_SHOWN = 6


def formatted(boards: Sequence[Board], style: str) -> str:
    if style in ("json", "csv"):
        return as_data(records(boards), style)
    return "\n".join(as_table(b.title, caption(b), cells(b), style) for b in boards)


def as_data(rows: list[dict[str, Any]], style: str) -> str:
    if style == "json":
        return json_text(rows)
    return csv_text(pd.DataFrame([{k: _flat(v) for k, v in row.items()} for row in rows]))


def as_table(title: str, text: str, table: list[list[str]], style: str) -> str:
    if style == "text":
        return f"{title}\n{text}\n{aligned(table)}\n"
    heading, *rows = ([escaped(cell) for cell in row] for row in table)
    lines = "\n".join(f"| {' | '.join(row)} |" for row in (heading, ["---"] * len(heading), *rows))
    return f"### {escaped(title)}\n\n{escaped(text)}\n\n{lines}\n"


def records(boards: Sequence[Board]) -> list[dict[str, Any]]:
    return [
        {
            "dataset": board.dataset,
            "dataset_name": row.typical.tags["dataset_name"],
            "board": board.title,
            "verdict": board.verdict,
            "rank": board.rank(row),
            "by": board.by.key,
            "uses_truth": board.by.uses_truth,
            "tuned_on_it": board.by.tuned(row.typical),
            "algorithm": row.algorithm,
            "method": row.label,
            "fitted_algorithm": row.typical.tags["fitted_algorithm"],
            "n_runs": len(row.runs),
            "n_failed": row.n_failed,
            **{
                key: value
                for metric in METRICS
                for key, value in ((metric, row.mean(metric)), (f"{metric}_sd", row.spread(metric)))
            },
            "p_at_floor": json.loads(min(run.tags.get(P_AT_FLOOR, "null") for run in row.runs)),
            "sizes": row.typical.tags["sizes"],
            "params": row.params,
            "settings": settings(row.typical, SETTINGS),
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
        for metric in dict.fromkeys([*SHOWN, board.by.key])
        if any(row.mean(metric) if metric == "noise_fraction" else row.values(metric)
               for row in board.rows)
    ]  # fmt: skip
    names = [SHOWN.get(key, key) + " (null)" * (f"null_{key}" in METRICS) for key in shown]
    heading = ["#", "algorithm", "seeds", *names, "sizes", "flags"]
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
    sentences = [f"Verdict{share}: {board.verdict}.", *_reading(board)]
    if board.rank(board.rows[0]):
        sentences.append(f"Ranked {board.by.basis}.")
        tuned = [row.label for row in board.rows if board.by.tuned(row.typical)]
        sentences += tuned_note(tuned, len(board.rows))
        if len(board.rows) > 1 and board.ari_lost is not None and not board.by.uses_truth:
            sentences.append(f"The first loses {board.ari_lost:.2f} of ARI against the best.")
    elif board.by.uses_truth:
        sentences.append("There is no truth to rank by.")
    return " ".join(sentences + ["Mean ± sd over seeds."] * several)


def tuned_note(tuned: Sequence[str], n_methods: int) -> Iterator[str]:
    if 1 < len(tuned) == n_methods:
        yield "Every method was tuned on what ranks it."
    elif tuned and n_methods > 1:
        yield f"Tuned on what ranks them, and so favoured: {', '.join(tuned)}."


def no_groups(board: Board) -> str:
    """What the verdict ``none`` means, and what it leaves open."""
    gap = board.detectable_gap
    seen = f"Two equal groups {gap:.1f} sd apart would very likely have shown. " if gap else ""
    return (
        "No groups were found, so no partition below is a finding. "
        f"{seen}Groups that are small or overlap much are not ruled out."
    )


def _reading(board: Board) -> Iterator[str]:
    if board.verdict == "none":
        yield no_groups(board)
    elif board.verdict == "inconclusive":
        yield "No separated groups were shown, so read this ranking with caution."


def _name(row: Row) -> str:
    chosen = row.typical.tags["fitted_algorithm"]
    return row.label if chosen == row.algorithm else f"{row.label}: {chosen}"


def escaped(text: str) -> str:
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
    failed = [f"failed ({row.n_failed}/{n + row.n_failed})"] * bool(row.n_failed)
    return ", ".join(failed + [f if c == n else f"{f} ({c}/{n})" for f, c in row.flags.items()])


def _flat(value: Any) -> Any:
    if isinstance(value, dict):
        value = [f"{key}={each}" for key, each in value.items()]
    return " ".join(map(str, value)) if isinstance(value, list) else value
