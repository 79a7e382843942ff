"""The overall board as a table with its sentences, or as records."""

from collections.abc import Iterator
from typing import Any

from harness.benchmark.formats import as_data, as_table, tuned_note
from harness.benchmark.overall import ALPHA, Estimate, Overall, Standing
from harness.core.text import counted, number

NAMES_SHOWN = 6


def formatted(board: Overall, style: str) -> str:
    if style in ("json", "csv"):
        return as_data(records(board), style)
    text = " ".join([*answer(board), *notes(board)])
    return as_table(title(board), text, cells(board), style)


def records(board: Overall) -> list[dict[str, Any]]:
    test = board.test
    return [
        {
            "rank": _place(board, standing),
            "algorithm": standing.algorithm,
            "method": standing.label,
            **{
                f"{name}{suffix}": estimate and getattr(estimate, part)
                for name, estimate in (("mean_rank", standing.rank), ("mean", standing.value))
                for suffix, part in (("", "mean"), ("_low", "low"), ("_high", "high"))
            },
            "n_datasets": standing.n_datasets,
            "wins": standing.wins,
            "seconds": standing.seconds,
            "false_alarms": standing.false_alarms / standing.n_null if standing.n_null else None,
            "beats": test.beaten_by(standing.label) if test else [],
            "by": board.by.key,
            "uses_truth": board.by.uses_truth,
            "tuned_on_it": standing.tuned,
            "friedman_statistic": test and test.statistic,
            "friedman_p_value": test and test.p_value,
            "critical_difference": test and test.critical_difference,
        }
        for standing in board.standings
    ]


def title(board: Overall) -> str:
    return f"Overall on {counted(len(board.ranked), 'data set')}, {board.by.basis}"


def cells(board: Overall) -> list[list[str]]:
    rows = [
        {
            "#": str(_place(board, standing) or "-"),
            "algorithm": standing.label,
            "mean rank": _interval(standing.rank, 1),
            f"mean {board.by.key}": _interval(standing.value, 2),
            "wins": str(standing.wins),
            "data sets": str(standing.n_datasets),
            "seconds": number(standing.seconds),
        }
        | ({"false alarms": _alarms(standing)} if board.without_groups else {})
        for standing in board.standings
    ]
    return [list(rows[0]), *(list(row.values()) for row in rows)]


def answer(board: Overall) -> Iterator[str]:
    """Which method leads, and how much of that is more than chance."""
    first, test = board.standings[0], board.test
    if first.rank is None:
        yield "No data set can be ranked."
        return
    leaders = [standing.label for standing in board.standings if _place(board, standing) == 1]
    verb = "share" if leaders[1:] else "has"
    yield f"{_listed(leaders)} {verb} the best mean rank, {first.rank.mean:.1f}."
    if test is None:
        yield "A test needs two methods that were run on the same two or more data sets."
        return
    p_value = "p < 0.001" if test.p_value < 0.001 else f"p = {test.p_value:.3f}"
    best, *others = test.mean_ranks
    result = f"{'Friedman' if others[1:] else 'sign'} test, {p_value}"
    if test.p_value >= ALPHA:
        yield f"No difference between the methods is beyond chance ({result})."
    elif not others[1:]:
        yield f"{best} is ahead of {others[0]} by more than chance ({result})."
    else:
        yield f"The methods differ by more than chance ({result})."
        beaten = test.beaten_by(best)
        ahead = f"{best} is ahead of {_listed(beaten, 12)}" if beaten else "no pair is told apart"
        yield f"By Nemenyi's critical difference of {test.critical_difference:.1f} ranks, {ahead}."
    if untested := [s.label for s in board.standings if s.label not in test.mean_ranks]:
        yield f"The test leaves out what was not run on everything: {_listed(untested)}."


def notes(board: Overall) -> Iterator[str]:
    if len(board.ranked) > 1:
        yield "In brackets are 95% intervals over the data sets."
    if any(standing.n_datasets < len(board.ranked) for standing in board.standings):
        yield "Where a method has no usable result, it ranks last and counts as the worst value."
    yield from tuned_note([s.label for s in board.standings if s.tuned], len(board.standings))
    if board.without_groups:
        said = board.null_verdicts
        yield (
            f"Judged apart, as no groups are known or were found: {_listed(board.without_groups)}. "
            "There a run counts as a false alarm if it fails or gives a usable partition, as "
            "k-means nearly always will. "
            f"The verdict said clusters on {said['clusters']} of {counted(said.total(), 'seed')}."
        )
    if board.left_out:
        yield f"Left out, with no such value or only one method: {_listed(board.left_out)}."


def _place(board: Overall, standing: Standing) -> int | None:
    if (own := standing.rank) is None:
        return None
    return 1 + sum(other.rank.mean < own.mean for other in board.standings if other.rank)


def _interval(estimate: Estimate | None, digits: int) -> str:
    if estimate is None or estimate.low is None:
        return number(estimate.mean if estimate else None, digits)
    mean, low, high = (number(v, digits) for v in (estimate.mean, estimate.low, estimate.high))
    return f"{mean} ({low} to {high})"


def _alarms(standing: Standing) -> str:
    return f"{standing.false_alarms} of {standing.n_null}" if standing.n_null else "-"


def _listed(names: list[str], most: int = NAMES_SHOWN) -> str:
    *first, last = [*names[:most], f"{len(names) - most} more"] if names[most:] else names
    return " and ".join(filter(None, [", ".join(first), last]))
