"""The bedside rule in words and tables."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import pandas as pd
from markupsafe import Markup

from harness.analysis.bedside import DEPTH, FOLDS, MOST_VARIABLES, Branch, Condition
from harness.analysis.findings import Findings
from harness.report.pages import fill
from harness.report.wording import joined, percent

# A rule does well for a cluster if its sensitivity and its precision both reach this.
WELL = 0.8


def well_found(found: Findings) -> list[int]:
    rule = found.bedside_rule
    scores = zip(rule.sensitivity, rule.precision, strict=True) if rule and rule.variables else ()
    return [cluster for cluster, pair in enumerate(scores) if all(s >= WELL for s in pair)]


def sentence(found: Findings) -> str:
    rule, well, k = found.bedside_rule, well_found(found), len(found.clusters)
    if rule is None or not well:
        return (
            f"No shallow tree on at most {MOST_VARIABLES} variables was found that does well for "
            f"any {found.noun}, so none is offered."
        )
    text = (
        f"A rule on {joined(map(found.label, rule.variables))} gives {percent(rule.agreement)} of "
        f"the rows their {found.noun} in cross-validation"
    )
    if poor := [cluster for cluster in range(k) if cluster not in well]:
        noun = found.nouns if poor[1:] else found.noun
        return f"{text}, but does not do well for {noun} {joined(poor)}."
    return f"{text}, and does well for each."


def methods(found: Findings, cite: Callable[[str], str]) -> Iterator[str]:
    if found.bedside_rule:
        yield (
            f"We approximated the {found.nouns} by a classification tree {cite('cart')} of depth "
            f"{DEPTH} or less on at most {MOST_VARIABLES} variables, and judged it by {FOLDS}-fold "
            "cross-validation that repeated the choice of variables."
        )


def tables(found: Findings) -> dict[str, pd.DataFrame]:
    if not (found.bedside_rule and well_found(found)):
        return {}
    rows = [{"if": _words(found, b), "cluster": b.cluster} for b in found.bedside_rule.branches]
    return {"bedside_rule": pd.DataFrame(rows)}


def section(found: Findings, groups: Mapping[str, Any]) -> Markup:
    if (rule := found.bedside_rule) is None:
        return Markup()
    return fill(
        "bedside.html",
        found=found,
        rule=rule,
        sentence=sentence(found),
        branches=[(_words(found, branch), branch.cluster) for branch in rule.branches],
        well=well_found(found),
        least=WELL,
        groups=groups,
    )


def _words(found: Findings, branch: Branch) -> str:
    return " and ".join(_condition(found, condition) for condition in branch.conditions)


def _condition(found: Findings, condition: Condition) -> str:
    name = found.label(condition.variable)
    if condition.levels:
        return f"{name} is {'not ' * condition.negated}{' or '.join(condition.levels)}"
    limits = {">": condition.above, "≤": condition.up_to}
    told = [f"{sign} {limit:z,.12g}" for sign, limit in limits.items() if limit is not None]
    unit = found.units.get(condition.variable, "")
    return f"{name} {' but '.join(told).replace('-', '−')} {unit}".strip()
