"""What the terminal says about a run."""

from collections.abc import Iterator
from itertools import chain
from textwrap import fill

from harness.core.text import aligned, counted, number
from harness.store.record import Record, title
from harness.sweep.outcome import Outcome

# What a score is compared with, and the words for that.
COMPARED_WITH = {
    "silhouette": {"null_silhouette": "without groups:"},
    "stability": {"null_stability": "without groups:"},
    "ari": {"ari_best_candidate": "best trial, in hindsight:"},
}
UNLISTED = (
    "n_clusters", "noise_fraction", "p_value", "n_negative", "between_over_total", "stability_min",
    "ari_lost",
)  # fmt: skip
LISTED = 30
OTHERS_LISTED = 4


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
    parts = (
        [title(record)],
        *(
            part(record)
            for part in (_data, _answer, _method, _classes, _clusters, _alternatives, _flags)
        ),
    )
    return "\n\n".join(filter(None, map("\n".join, parts))) + "\n"


def _data(record: Record) -> Iterator[str]:
    yield f"{counted(record['n_rows'], 'row')}, {counted(len(record['features']), 'feature')}"
    names: dict[tuple[str, str], list[str]] = {}
    for column in record["columns"]:
        names.setdefault((column["role"], column["note"]), []).append(column["name"])
    for (role, note), members in names.items():
        yield _listed(role + f" ({note})" * bool(note), members)
    steps = {key: value for key, value in record["config"]["preprocess"].items() if value}
    yield _wrapped("preparation: " + _pairs(steps))
    treated: dict[str, list[str]] = {}
    for name, feature in record["features"].items():
        treated.setdefault(", ".join(feature["preparation"]), []).append(name)
    yield from (_listed(f"  {done}", members) for done, members in treated.items() if done)


def _listed(heading: str, names: list[str]) -> str:
    more = f" and {len(names) - LISTED:,} more" if len(names) > LISTED else ""
    return _wrapped(f"{heading}: {', '.join(names[:LISTED])}{more}")


def _answer(record: Record) -> Iterator[str]:
    answer = record["answer"]
    yield f"verdict: {record['verdict']['kind']}" + f" ({answer['p_value']})" * bool(
        answer["p_value"]
    )
    yield from map(_wrapped, [f"{answer['headline']}.", *answer["statements"]])


def _method(record: Record) -> Iterator[str]:
    yield f"{record['fitted_algorithm']}: {_pairs(record['params']) or 'default parameters'}"
    yield _wrapped(record["reason"])
    if others := record["runners_up"][:3]:
        named = (f"{o['algorithm']} {o['score']:.3f} ({o['n_clusters']} clusters)" for o in others)
        yield _wrapped(f"runners-up: {', '.join(named)}")
    if advice := record["advice"]:
        says = {name: advice[f"{name}_k"] for name in ("elbow", "silhouette", "gap")}
        yield "  advisers on k-means: " + ", ".join(f"{n} k = {k}" for n, k in says.items() if k)
    metrics = record["metrics"]
    unlisted = {*UNLISTED, *chain.from_iterable(COMPARED_WITH.values())}
    for name in (name for name in metrics if name not in unlisted):
        beside = "".join(
            f"  ({words} {number(metrics[other])})"
            for other, words in COMPARED_WITH.get(name, {}).items()
            if other in metrics
        )
        yield f"  {name:<18}{number(metrics[name], 4)}{beside}"
    if reason := record["undefined"].get("silhouette"):
        yield f"  no silhouette: {reason}"


def _classes(record: Record) -> Iterator[str]:
    rows = [
        [
            str(fit["n_classes"]),
            number(fit["bic"], 1),
            number(fit["entropy"]),
            f"{fit['smallest']:.1%}",
        ]
        for fit in record["latent_classes"]
    ]
    if rows:
        yield aligned([["classes", "BIC", "entropy", "smallest class"], *rows])


def _clusters(record: Record) -> Iterator[str]:
    clusters = record["clusters"]
    rows = [[record["answer"]["noun"], "size", "silhouette", "stability", "how far to trust it"]]
    for cluster, appraisal in zip(clusters[:LISTED], record["answer"]["appraisals"], strict=False):
        scores = (number(cluster[name]) for name in ("silhouette", "stability"))
        rows.append([str(cluster["number"]), f"{cluster['size']:,}", *scores, appraisal["trust"]])
    if noise := record["n_rows_used"] - sum(cluster["size"] for cluster in clusters):
        rows.append(["noise", f"{noise:,}", "", "", ""])
    yield aligned(rows)
    if len(clusters) > LISTED:
        yield f"and {len(clusters) - LISTED} more clusters"


def _alternatives(record: Record) -> Iterator[str]:
    for other in record["alternatives"]:
        yield fill(f"another answer: {other['sentence']}", 100, subsequent_indent="  ")
        for size, name in zip(other["sizes"][:OTHERS_LISTED], other["names"], strict=False):
            yield _wrapped(f"{counted(size, 'row')}: {name}")
        if more := len(other["sizes"][OTHERS_LISTED:]):
            yield f"  and {more} more"
        yield f"  {other['command']}"


def _flags(record: Record) -> Iterator[str]:
    for flag in record["flags"]:
        if flag["code"] not in record["answer"]["covered_flags"]:
            yield fill(f"warning: {flag['message']} {flag['detail']}", 100, subsequent_indent="  ")


def _pairs(values: dict[str, object]) -> str:
    return ", ".join(f"{key}={value}" for key, value in values.items())


def _wrapped(text: str) -> str:
    return fill(text, 100, initial_indent="  ", subsequent_indent="    ", break_on_hyphens=False)
