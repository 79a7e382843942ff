"""The columns that clusters are compared on: truth, outcomes, survival, covariates, treatment."""

import re
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from harness.cohorts.tables.cells import BRACKETED, CODE, category_key
from harness.cohorts.tables.checks import listed
from harness.cohorts.tables.codes import CODES
from harness.cohorts.tables.infer import words_of
from harness.cohorts.tables.parse import Source
from harness.cohorts.tables.parsed import Parsed, frame_of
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
    r"cens(?!us)|cnsr?|csr\b|zens|alive|living|surviv(ed|or|es|ing|ant)|^surviv(al|e)$|free\b"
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


def _check_usable(parsed: Mapping[str, Parsed], declared: Declared) -> None:
    for setting, names in (("outcomes", declared.outcomes), ("covariates", declared.covariates)):
        for name in names:
            # An outcome that nobody had is a finding.
            if (flaw := parsed[name].flaw) == "empty" or (flaw and setting == "covariates"):
                raise HarnessError(f"dataset.{setting}: column '{name}' is {flaw}. Leave it out.")


def with_study(
    cohort: Cohort, sources: Mapping[str, Source], parsed: Mapping[str, Parsed], declared: Declared
) -> Cohort:
    """The cohort with these roles filled. ``parsed`` holds the outcomes and covariates."""
    _check_usable(parsed, declared)
    survival = None
    if declared.time and declared.event:
        time = _follow_up(sources[declared.time], parsed[declared.time])
        named = TIME_UNIT.search(words_of(f"{time.name} {cohort.labels.get(declared.time, '')}"))
        unit = declared.time_unit or cohort.units.get(declared.time) or (named and named[0])
        survival = Survival(time, _events(sources[declared.event], declared), unit or None)
    outcomes, covariates = (
        frame_of({name: parsed[name] for name in names}) if names else None
        for names in (declared.outcomes, declared.covariates)
    )
    return replace(
        cohort,
        truth=_truth(sources[declared.truth]) if declared.truth else None,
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


def _truth(source: Source) -> pd.Series:
    """A class named "unknown" is the source's own; "[Not Available]" is not."""
    truth = _categories(replace(source, marks=replace(source.marks, guess=False)), "truth")
    marks = list(filter(BRACKETED.fullmatch, truth.cat.categories))
    return truth.cat.remove_categories(marks) if len(marks) < truth.nunique() else truth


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


def _follow_up(source: Source, parsed: Parsed) -> pd.Series:
    name = source.name
    if source.about.is_date:
        raise HarnessError(f"dataset.survival.time: column '{name}' holds dates, not durations.")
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
    if len(column.cat.categories) > 2:
        # An unknown status must not pass for censoring.
        numbers = [float(level) for level in column.cat.categories if CODE.fullmatch(level)]
        codes = tuple(n for n in numbers if n in CODES and n - 1 not in numbers and n != -1)
        column = _categories(source.with_codes(codes), "survival.event")
    levels = list(column.cat.categories)
    found = f"Event column '{source.name}' holds the {listed('value', levels)}"
    if declared.event_values:
        wanted = {category_key(source.level(value)) for value in declared.event_values}
        meanings = [float(bool(wanted & _spellings(level))) for level in levels]
        if unknown := wanted.difference(*map(_spellings, levels)):
            raise HarnessError(f"{found}, but dataset.survival.event_value is '{min(unknown)}'.")
    else:
        opposite = (
            ASKS_THE_OPPOSITE.search(words_of(f"{source.name} {source.about.label}")) is not None
        )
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
