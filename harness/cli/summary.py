"""What the terminal says about a run."""

from collections.abc import Iterator
from textwrap import fill

from harness.outputs.record import Record, title
from harness.sweep.outcome import Outcome
from harness.text import aligned, number

SCORES = ("silhouette", "dunn", "calinski_harabasz", "stability", "ari", "nmi")
LISTED = 30


def progress_line(place: int, total: int, outcome: Outcome) -> str:
    lead = f"[{place:>{len(str(total))}}/{total}] {outcome.title}: "
    if outcome.record is None:
        return lead + "failed"
    if outcome.status in ("skipped", "logged"):
        return lead + "already finished, skipped" + " and logged" * (outcome.status == "logged")
    k = outcome.record["metrics"]["n_clusters"]
    found = f"{k} cluster{'s' * (k != 1)} in {outcome.seconds:.1f} s"
    return lead + found + ", not logged" * (outcome.status == "unlogged")


def run_summary(record: Record) -> str:
    parts = ([title(record)], _data(record), _method(record), _clusters(record), _flags(record))
    return "\n\n".join(filter(None, map("\n".join, parts))) + "\n"


def _data(record: Record) -> Iterator[str]:
    yield f"{record['n_rows']:,} rows, {len(record['features']):,} features"
    names: dict[tuple[str, str], list[str]] = {}
    for column in record["columns"]:
        names.setdefault((column["role"], column["note"]), []).append(column["name"])
    for (role, note), members in names.items():
        more = f" and {len(members) - LISTED:,} more" if len(members) > LISTED else ""
        yield _wrapped(f"{role}{f' ({note})' * bool(note)}: {', '.join(members[:LISTED])}{more}")
    steps = {key: value for key, value in record["config"]["preprocess"].items() if value}
    yield _wrapped("preparation: " + _pairs(steps))


def _method(record: Record) -> Iterator[str]:
    yield f"{record['fitted_algorithm']}: {_pairs(record['params']) or 'default parameters'}"
    if trials := record["trials"]:
        valid = sum(trial["score"] is not None for trial in trials)
        yield f"  tuned by {record['objective']} over {len(trials)} trials, {valid} of them valid"
    if advice := record["advice"]:
        says = {name: advice[f"{name}_k"] for name in ("elbow", "silhouette", "gap")}
        yield "  advisers on k-means: " + ", ".join(f"{n} k = {k}" for n, k in says.items() if k)
    metrics = record["metrics"]
    if scores := [f"{name} {number(metrics[name], 4)}" for name in SCORES if name in metrics]:
        yield _wrapped(", ".join(scores))
    if reason := record["undefined"].get("silhouette"):
        yield f"  no silhouette: {reason}"


def _clusters(record: Record) -> Iterator[str]:
    clusters = record["clusters"]
    rows = [["cluster", "size", "silhouette", "stability"]] + [
        [str(c["number"]), f"{c['size']:,}", number(c["silhouette"]), number(c["stability"])]
        for c in clusters[:LISTED]
    ]
    if noise := record["n_rows_used"] - sum(cluster["size"] for cluster in clusters):
        rows.append(["noise", f"{noise:,}", "", ""])
    yield aligned(rows)
    if len(clusters) > LISTED:
        yield f"and {len(clusters) - LISTED} more clusters"


def _flags(record: Record) -> Iterator[str]:
    for flag in record["flags"]:
        yield fill(f"warning: {flag['message']} {flag['detail']}", 100, subsequent_indent="  ")


def _pairs(values: dict[str, object]) -> str:
    return ", ".join(f"{key}={value}" for key, value in values.items())


def _wrapped(text: str) -> str:
    return fill(text, 100, initial_indent="  ", subsequent_indent="    ", break_on_hyphens=False)
