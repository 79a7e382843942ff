"""Outcomes in words and tables. A page shows only what ``shareable`` lets through."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import pandas as pd
from markupsafe import Markup

from harness.analysis.outcomes.compare import SURVIVAL
from harness.analysis.outcomes.comparisons import ALPHA, Comparison
from harness.analysis.outcomes.records import (
    TEST_FIELDS,
    WITHHELD,
    Record,
    outcome_records,
    shareable,
    shareable_curves,
)
from harness.analysis.profiles.disclosure import LEAST_ROWS
from harness.report.pages import fill
from harness.report.palette import SHOWN
from harness.report.wording import fixed, joined, p_phrase

Outcomes = dict[str, Comparison]

MODELS = {
    "hazard ratio": "Cox regression",
    "odds ratio": "logistic regression",
    "mean difference": "linear regression",
}
MOST_FOREST_PLOTS = 6
PLURALS = {"cluster": "clusters", "stratum": "strata"}


def sentences(outcomes: Outcomes, noun: str) -> Iterator[str]:
    """For the top of a page. ``noun`` is "cluster" only if they were shown to be separate."""
    records = outcome_records(outcomes)
    tested = {name: r for name, r in records.items() if r["p_holm"] is not None}
    corrected = f", corrected for {len(tested)} tests" * (len(tested) > 1)
    differing, others = _by_significance(tested, "p_holm")
    if differing:
        gradient = " A smooth trend within one population does that too." * (noun != "cluster")
        yield f"Outside the clustered columns, they differ in {differing}{corrected}.{gradient}"
    if others:
        yield f"No difference was shown in {others}{corrected}."
    yield from _limits(tested, noun)
    if adjusted := {name: r for name, r in records.items() if r.get("added_p_value") is not None}:
        covariates = joined(next(iter(adjusted.values()))["covariates"], 5)
        adding, others = _by_significance(adjusted, "added_p_value")
        clauses = [f"associated with {adding}"] * bool(adding)
        clauses += [f"not shown to be associated with {others}"] * bool(others)
        yield f"Adjusted for {covariates}, they are {', and '.join(clauses)}{_raw(adjusted)}."
    if treated := {n: r for n, r in records.items() if r.get("interaction_p_value") is not None}:
        treatment = next(iter(treated.values()))["treatment"]
        varying, others = _by_significance(treated, "interaction_p_value", "interaction ")
        clauses = [f"with {varying} differs between them"] * bool(varying)
        clauses += [f"with {others} was not shown to differ between them"] * bool(others)
        yield f"The association of {treatment} {'; that '.join(clauses)}{_raw(treated)}."


def _raw(records: Mapping[str, Record]) -> str:
    return f"; these {len(records)} tests are uncorrected" * (len(records) > 1)


def _by_significance(records: Mapping[str, Record], key: str, test: str = "") -> tuple[str, str]:
    worded = {f"{name} ({test}{p_phrase(r[key])})": r[key] < ALPHA for name, r in records.items()}
    return joined(filter(worded.get, worded), 5), joined((w for w in worded if not worded[w]), 5)


def _limits(tested: Mapping[str, Record], noun: str) -> Iterator[str]:
    """What the tests leave out, and where a few rows decide one."""
    by_gap: dict[str, list[str]] = {}
    for name, record in tested.items():
        by_gap.setdefault(joined(record["left_out"]), []).append(name)
    if gaps := [f"of {joined(names, 3)} leaves out {gap}" for gap, names in by_gap.items() if gap]:
        more = "; the others' are listed under Outcomes" * (len(gaps) > 3)
        yield f"The comparison {'; that '.join(gaps[:3])}{more}."
    for name, record in tested.items():
        small = sorted({g["cluster"] for g in record["groups"] if g["n"] < LEAST_ROWS})
        without = record["p_without_small"]
        if small and (record["p_value"] < ALPHA) != (without is not None and without < ALPHA):
            rest = "there is no test" if without is None else p_phrase(without)
            yield (
                f"For {name} this rests on {PLURALS[noun] if small[1:] else noun} "
                f"{joined(small, 5)}, with fewer than {LEAST_ROWS} rows; without those, {rest}."
            )


def methods(outcomes: Outcomes, cite: Callable[[str], str], noun: str) -> Iterator[str]:
    """``cite`` takes a key of references.toml."""
    by_test: dict[str, list[str]] = {}
    for name, found in outcomes.items():
        if found.test:
            by_test.setdefault(found.test, []).append(name)
    if by_test:
        tests = (f"{joined(names)} by the {test} test" for test, names in by_test.items())
        yield f"Between the {PLURALS[noun]} we compared {joined(tests)}."
    if sum(map(len, by_test.values())) > 1:
        yield f"These p-values were corrected by Holm's method {cite('holm')}."
    if any("share" in found.groups for found in outcomes.values()):
        yield f"Rates have 95% score intervals {cite('wilson')}."
    if SURVIVAL in outcomes and len(outcomes[SURVIVAL].curves):
        yield f"Survival is the product-limit estimate {cite('kaplan_meier')}."
    if not (modelled := [found.effects for found in outcomes.values() if found.effects]):
        return
    measures = dict.fromkeys(effects.measure for effects in modelled)
    models = joined(f"{measure}s by {MODELS[measure]}" for measure in measures)
    covariates, treatment = joined(modelled[0].covariates), modelled[0].treatment
    adjusted = f", crude and adjusted for {covariates} on the complete rows" * bool(covariates)
    yield f"Against {noun} 0 we estimated {models}, with 95% Wald intervals{adjusted}."
    if "hazard ratio" in measures:
        yield (
            f"Cox models {cite('cox')} used Efron's rule for ties, and proportional hazards were "
            f"checked by a score test {cite('grambsch')}."
        )
    if covariates:
        yield (
            f"What the {PLURALS[noun]} add to the covariates was judged by a likelihood-ratio test "
            f"and by concordance {cite('harrell')}."
        )
    if treatment:
        yield (
            f"The association with {treatment} was estimated within each {noun} in one model"
            f"{' with the covariates' * bool(covariates)}, and its interaction with {noun} was "
            "tested by the likelihood ratio."
        )


def tables(outcomes: Outcomes, shared: bool) -> dict[str, pd.DataFrame]:
    """By file name; only those that have something to say."""
    records = shareable(outcome_records(outcomes)) if shared else outcome_records(outcomes)
    models = ("added_p_value", "interaction_p_value", "proportional_hazards_p_value")
    rows: dict[str, list[Record]] = {"outcome_tests": [], "outcomes": [], "effects": []}
    for name, record in records.items():
        own = {"outcome": name}
        tests = {key: record[key] for key in (*TEST_FIELDS, *models) if key in record}
        rows["outcome_tests"].append(own | tests | {"left_out": joined(record["left_out"])})
        rows["outcomes"] += [own | group for group in record["groups"]]
        for model, n in record.get("rows_used", {}).items():
            found = record["treatment_effects"] if model == "treatment" else record[model].values()
            about = own | {"measure": record["measure"], "model": model, "rows_used": n}
            rows["effects"] += [about | estimate for estimate in found]
    unlisted = ["decimals", "private", "private_after", "round_time"]
    made = {name: pd.DataFrame(listed) for name, listed in rows.items()}
    if SURVIVAL in outcomes and len(curves := outcomes[SURVIVAL].curves):
        made["survival"] = shareable_curves(curves) if shared else curves
    return {name: t.drop(columns=unlisted, errors="ignore") for name, t in made.items() if len(t)}


def forest_names(records: Mapping[str, Record]) -> dict[str, str]:
    """The figure's name for each outcome that gets a forest plot."""
    drawn = [
        name
        for name in sorted(records, key=lambda name: name != SURVIVAL)
        if any(e["undefined"] is None for e in records[name].get("crude", {}).values())
    ]
    numbered = enumerate(drawn[:MOST_FOREST_PLOTS], 1)
    return {name: "forest" if place == 1 else f"forest_{place}" for place, name in numbered}


def section(
    cohorts: Mapping[str, Outcomes],
    groups: Mapping[str, Any],
    images: Mapping[str, Markup],
    noun: str,
) -> Markup:
    """``cohorts`` has each one's outcomes by its title. The last one's are shown."""
    shown = {title: shareable(outcome_records(own)) for title, own in cohorts.items()}
    last = list(shown.values())[-1]
    return fill(
        "outcomes.html",
        outcomes={n: {t: own[n] for t, own in shown.items() if n in own} for n in last},
        several=len(shown) > 1,
        forests=forest_names(last),
        groups=groups,
        noun=noun,
        nouns=PLURALS[noun],
        images=images,
        rows_of=_rows,
        interval=_interval,
        in_units=_in_units,
        p_phrase=p_phrase,
        alpha=ALPHA,
        least_rows=LEAST_ROWS,
        withheld=WITHHELD,
    )


def _rows(record: Record) -> list[Record]:
    """Of two levels the second alone, such as "yes", since the other follows from it."""
    rows = [row for row in record["groups"] if row["cluster"] < SHOWN]
    levels = list(dict.fromkeys(row.get("level") for row in rows))
    return [row for row in rows if len(levels) != 2 or row["level"] == levels[1]]


def _in_units(row: Record, key: str) -> str:
    if row[key] is None and "events" in row:
        return "not reached"
    return WITHHELD if row[key] == WITHHELD else fixed(row[key], row["decimals"])


def _interval(estimate: Record) -> str:
    """Two decimals, and more where the limits would otherwise be lost."""
    if reason := estimate["undefined"]:
        return reason if reason == WITHHELD else f"undefined: {reason}"
    decimals = 2
    while decimals < 8 and estimate["high"] - estimate["low"] < 10.0 ** (1 - decimals):
        decimals += 1
    ratio, low, high = (fixed(estimate[key], decimals) for key in ("ratio", "low", "high"))
    return f"{ratio} ({low} to {high})"
