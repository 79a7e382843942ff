"""Whether the answer survives other choices, in words and tables."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import asdict

import numpy as np
import pandas as pd
from markupsafe import Markup

from harness.analysis.findings import Findings
from harness.analysis.sensitivity import SUBSAMPLE_SHARE, Kind, Variation
from harness.analysis.stability import STABLE
from harness.core.text import counted
from harness.report.pages import fill
from harness.report.wording import fixed, joined, percent


def sentences(found: Findings) -> Iterator[str]:
    without, prepared = _fitted(found, "variables"), _fitted(found, "preparation")
    needed = [_change(found, v) for v in without if v.jaccard < STABLE]
    spoiling = [_change(found, v) for v in prepared if v.jaccard < STABLE]
    unit = "group of variables" if any(len(v.change) > 1 for v in without) else "variable"
    every = len(without) == len(_of_kind(found, "variables"))
    survived, lost = [], []
    if len(needed) > 1 and len(needed) == len(without) and every:
        lost.append(f"whichever {unit} is left out")
    elif needed:
        lost.append(f"without {'any one of ' * (len(needed) > 1)}{joined(needed, 4)}")
    if len(without) > len(needed):
        which = f"whichever {'other ' * bool(needed)}{unit} is left out"
        survived.append(which + " (of those that could be)" * (not every))
    if spoiling:
        lost.append(f"with {' or with '.join(spoiling)}")
    if kept := len(prepared) - len(spoiling):
        survived.append(f"with {counted(kept, 'other preparation')}")
    if lost:
        yield f"At least one {found.noun} is not found again {', nor '.join(lost)}."
    if survived:
        yield f"The {found.nouns} are found again {', and '.join(survived)}."
    if again := _fitted(found, "subsample"):
        k, n = len(found.clusters), len(_of_kind(found, "subsample"))
        same_k = f"{k} {found.nouns} in {sum(v.n_clusters == k for v in again)} of them, and "
        yield (
            f"Made afresh on {counted(n, 'subsample')}, the whole choice gives {same_k}finds each "
            f"{found.noun} again in {sum(v.jaccard >= STABLE for v in again)} "
            f"(median ARI {fixed(np.median([v.ari for v in again]))})."
        )


def methods(found: Findings, cite: Callable[[str], str]) -> Iterator[str]:
    without, prepared = _of_kind(found, "variables"), _of_kind(found, "preparation")
    unit = (
        f"of {len(without)} groups of variables"
        if len(without) < len(found.features)
        else "variable"
    )
    changes = [f"without each {unit} in turn"] * bool(without)
    changes += [f"with {joined(_change(found, v) for v in prepared)}"] * bool(prepared)
    if changes:
        yield f"To test sensitivity we refitted the chosen method {', and '.join(changes)}."
    if again := _of_kind(found, "subsample"):
        yield (
            f"We repeated the whole choice on {counted(len(again), 'random subsample')} of "
            f"{percent(SUBSAMPLE_SHARE)} of the rows."
        )
    if changes or again:
        yield f"A {found.noun} counted as found again at a Jaccard similarity of {STABLE} or more."
    if found.sensitivity and found.sensitivity.consensus:
        yield f"The consensus matrix {cite('monti')} is from the bootstrap resamples."


def tables(found: Findings) -> dict[str, pd.DataFrame]:
    variations = found.sensitivity.variations if found.sensitivity else ()
    rows = [asdict(v) | {"change": _change(found, v)} for v in variations]
    return {"sensitivity": pd.DataFrame(rows)} if rows else {}


def section(found: Findings, images: Mapping[str, Markup]) -> Markup:
    if found.sensitivity is None:
        return Markup()
    changes = [("Without", "variables"), ("With", "preparation")]
    again = _fitted(found, "subsample")
    return fill(
        "sensitivity.html",
        found=found,
        sentences=list(sentences(found)),
        rows=[
            (f"{word} {_change(found, v)}", v)
            for word, kind in changes
            for v in found.sensitivity.variations
            if v.kind == kind
        ],
        counts=sorted(Counter(v.n_clusters for v in again).items()),
        again=again,
        consensus=found.sensitivity.consensus,
        images=images,
        stable=STABLE,
    )


def _of_kind(found: Findings, kind: Kind) -> list[Variation]:
    return [v for v in found.sensitivity.variations if v.kind == kind] if found.sensitivity else []


def _fitted(found: Findings, kind: Kind) -> list[Variation]:
    return [v for v in _of_kind(found, kind) if not np.isnan(v.jaccard)]


def _change(found: Findings, variation: Variation) -> str:
    if variation.kind != "variables":
        return "".join(variation.change)
    names = list(map(found.label, variation.change))
    if len(names) > 3:
        return f"the {len(names):,} variables from {names[0]} to {names[-1]}"
    return " + ".join(names)
