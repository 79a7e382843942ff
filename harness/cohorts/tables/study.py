"""The columns that clusters are compared on: truth, outcomes, survival, covariates, treatment."""

import re
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from harness.cohorts.tables.cells import category_key
from harness.cohorts.tables.checks import listed
from harness.cohorts.tables.infer import words_of
from harness.cohorts.tables.parse import Parsed, Source, frame_of
from harness.cohorts.tables.roles import Declared
from harness.core.cohort import Cohort, Survival
from harness.core.errors import HarnessError

MAX_ARMS = 10
CONTROL = re.compile(
    r"(.* )?(placebo|control|ctrl|sham|standard|usual|untreated|observation|none|no)( .*)?"
)
# These answer the question in the column's name, so the name must ask whether the event happened.
ANSWERS = {
    **dict.fromkeys(["1", "true", "t", "yes", "y", "ja", "oui", "si", "sí", "sim"], 1.0),
    **dict.fromkeys(["0", "false", "f", "no", "n", "nein", "nee", "non", "não"], 0.0),
}
ASKS_THE_OPPOSITE = re.compile(
    r"cens(?!us)|cnsr?|csr\b|zensi|alive|living|surviv(ed|or|es|ing|ant)|^surviv(al|e)$|free\b"
    r"|\b(not?|non|without|lost|ltfu|ongoing|lived?|viv[oa]|vivant|lebt|lebend|[uü]e?berlebt)\b"
)
# These say by themselves what happened.
STATES = {
    0.0: re.compile(
        r"alive|living|surviv(ed|or)|censor(ed)?|lost to follow ?up|no \w+|(\w+ ?)?free"
    ),
    1.0: re.compile(
        r"dead|died|deceased|death|expired|event|relapsed?|recur(red|rence)( progressed)?"
        r"|progress(ed|ion)"
    ),
}
TIME_UNIT = re.compile(r"\b(hour|day|week|month|year)s\b")


def study_columns(sources: Mapping[str, Source], declared: Declared) -> dict[str, Parsed]:
    """The outcomes, the covariates and the follow-up time, each checked to be usable."""
    parsed = {}
    for setting, names in (("outcomes", declared.outcomes), ("covariates", declared.covariates)):
        for name in names:
            parsed[name] = sources[name].required(categorical=name in declared.categorical)
            flaw = parsed[name].flaw
            # An outcome that nobody had is a finding.
            if flaw == "empty" or (flaw and setting == "covariates"):
                raise HarnessError(f"dataset.{setting}: column '{name}' is {flaw}. Leave it out.")
    if declared.time:
        parsed[declared.time] = sources[declared.time].numeric()
    return parsed


def with_study(
    cohort: Cohort, sources: Mapping[str, Source], parsed: Mapping[str, Parsed], declared: Declared
) -> Cohort:
    """The cohort with these roles filled; ``parsed`` is from :func:`study_columns`."""
    survival = None
    if declared.time and declared.event:
        time = _follow_up(declared.time, parsed[declared.time])
        named = TIME_UNIT.search(words_of(f"{time.name} {cohort.labels.get(declared.time, '')}"))
        unit = declared.time_unit or cohort.units.get(declared.time) or (named and named[0])
        survival = Survival(time, _events(sources[declared.event], declared), unit or None)
    outcomes, covariates = (
        frame_of({name: parsed[name] for name in names}) if names else None
        for names in (declared.outcomes, declared.covariates)
    )
    return replace(
        cohort,
        truth=_categories(sources[declared.truth], "truth") if declared.truth else None,
        outcomes=outcomes,
        covariates=covariates,
        treatment=_arms(sources[declared.treatment]) if declared.treatment else None,
        survival=survival,
    )


def _categories(source: Source, setting: str) -> pd.Series:
    values = pd.Series(source.categorical().values, name=source.name)
    if values.isna().all():
        raise HarnessError(f"dataset.{setting}: column '{source.name}' is empty. Choose another.")
    return values


def _arms(source: Source) -> pd.Series:
    arms = _categories(source, "treatment").cat.remove_unused_categories()
    levels = list(arms.cat.categories)
    if not 2 <= len(levels) <= MAX_ARMS:
        raise HarnessError(
            f"dataset.treatment needs 2 to {MAX_ARMS} arms, and column '{source.name}' has "
            f"{len(levels):,}. Choose a column that names each row's arm."
        )
    if not arms.cat.ordered:
        levels.sort(key=lambda level: not CONTROL.fullmatch(words_of(level)))
    return arms.cat.reorder_categories(levels, ordered=False)


def _follow_up(name: str, parsed: Parsed) -> pd.Series:
    time = pd.Series(parsed.values, name=name)
    if time.isna().all():
        raise HarnessError(f"dataset.survival.time: column '{name}' is empty. Choose another.")
    if len(rows := np.flatnonzero(time < 0)):
        raise HarnessError(
            f"Follow-up time '{name}' is negative in {listed('row', rows + 1)}. "
            "Correct it, or declare the code with dataset.missing."
        )
    return time


def _events(source: Source, declared: Declared) -> pd.Series:
    """1 for the event and 0 for censored. Read backwards it would reverse every finding."""
    column = _categories(source, "survival.event")
    levels = list(column.cat.categories)
    found = f"Event column '{source.name}' holds the {listed('value', levels)}"
    if declared.event_values:
        wanted = {category_key(source.level(value)) for value in declared.event_values}
        meanings = [float(bool(wanted & _spellings(level))) for level in levels]
        if unknown := wanted.difference(*map(_spellings, levels)):
            raise HarnessError(f"{found}, but dataset.survival.event_value is '{min(unknown)}'.")
    else:
        opposite = ASKS_THE_OPPOSITE.search(words_of(source.name)) is not None
        meanings = [_meaning(level, opposite) for level in levels]
        if np.isnan(meanings).any():
            options = " or ".join(f"dataset.survival.event_value={level}" for level in levels[:3])
            raise HarnessError(
                f"{found}{', and its name may mean censored' * opposite}. Say which value marks "
                f"the event: {options}. Every other value then counts as censored."
            )
    return pd.Series(np.array([*meanings, np.nan])[column.cat.codes], name=source.name)


def _spellings(level: str) -> set[str]:
    """``1:DECEASED`` answers to its code and to its word."""
    return {category_key(part.strip()) for part in (level, *level.split(":"))}


def _meaning(level: str, opposite: bool) -> float:
    words = re.sub(r"^\d+ ", "", words_of(level))
    for meaning, pattern in STATES.items():
        if pattern.fullmatch(words):
            return meaning
    return np.nan if opposite else ANSWERS.get(level.lower(), np.nan)
