"""Which stored runs may be compared with each other, and what to call each group of them."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence

from harness.store.formats import require_readable
from harness.store.tracking.runs import BOARD, CODE, FORMAT, PLUGIN, ROW, SOURCE, StoredRun

SETTINGS = ("dataset.", "preprocess.", "algorithm.", "protocol.")
# The score is computed on a sample of `max_rows`, and depends on how many rows that has.
BOARD_SETTINGS = ("dataset.", "preprocess.", "protocol.max_rows")


def board_key(run: StoredRun) -> tuple[str, str | None]:
    return run.tags[BOARD], run.params.get("protocol.max_rows")


def data_name(run: StoredRun) -> str:
    return " ".join(dict.fromkeys([run.tags["dataset"], run.tags["dataset_name"]]))


def settings(run: StoredRun, sections: tuple[str, ...]) -> dict[str, str]:
    return {k: v for k, v in run.params.items() if k.startswith(sections) and k != "dataset.seed"}


def titled(
    groups: Sequence[list[StoredRun]], name: Callable[[StoredRun], str], sections: tuple[str, ...]
) -> list[tuple[str, list[StoredRun]]]:
    titles = told_apart([(name(group[0]), settings(group[0], sections)) for group in groups])
    return list(zip(titles, groups, strict=True))


def told_apart(named: Sequence[tuple[str, Mapping[str, str]]]) -> list[str]:
    """Each name, followed by the settings in which those of that name differ."""
    common: dict[str, set[tuple[str, str]]] = {}
    for name, own in named:
        common[name] = common.get(name, set(own.items())) & own.items()
    notes = [
        ", ".join(f"{k.partition('.')[2]}={v}" for k, v in sorted(own.items() - common[name]))
        for name, own in named
    ]
    return [f"{n} ({note})" if note else n for (n, _), note in zip(named, notes, strict=True)]


def grouped(
    runs: Iterable[StoredRun], key: Callable[[StoredRun], Hashable]
) -> list[list[StoredRun]]:
    groups: dict[Hashable, list[StoredRun]] = {}
    for run in runs:
        groups.setdefault(key(run), []).append(run)
    return list(groups.values())


def current_runs(runs: Iterable[StoredRun]) -> list[StoredRun]:
    """One run for each setting and seed, from the data and the code last asked for.

    A failed run counts as asking, so that it cannot leave an older result standing in its place.
    """
    kept = [run for run in runs if BOARD in run.tags]
    for run in kept:
        require_readable(run.tags.get(FORMAT), f"Run {run.run_id}")
    kept = _latest(kept, lambda run: run.tags["dataset"] + run.tags["dataset_name"], CODE)
    kept = _latest(kept, lambda run: run.tags[BOARD], SOURCE)
    kept = _latest(kept, lambda run: (run.tags[BOARD], run.tags["algorithm"]), PLUGIN)
    # A run killed before its parameters were logged has nothing to say.
    attempts = grouped(
        [run for run in kept if "seed" in run.params],
        lambda r: (r.tags[BOARD], r.tags[ROW], r.params["seed"], r.params.get("dataset.seed")),
    )
    return [max(group, key=lambda run: (run.finished, run.requested_at)) for group in attempts]


def _latest(
    runs: list[StoredRun], key: Callable[[StoredRun], Hashable], tag: str
) -> list[StoredRun]:
    """Within each group, the runs whose ``tag`` is that of the group's latest."""
    kept = []
    for group in grouped(runs, key):
        latest = max(group, key=lambda run: run.requested_at).tags[tag]
        kept += [run for run in group if run.tags[tag] == latest]
    return kept
