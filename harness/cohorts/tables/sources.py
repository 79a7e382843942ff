"""A table's columns, each with what the file, the settings and a saved model say about it."""

import re
from collections.abc import Mapping
from dataclasses import replace
from itertools import islice
from typing import Any

import pandas as pd

from harness.cohorts.tables import compound
from harness.cohorts.tables.cells import (
    MISSING,
    Cells,
    Marks,
    category_key,
    columns_of,
    is_no_answer,
    present_in,
    sample_of,
)
from harness.cohorts.tables.infer import has_id_name, words_of
from harness.cohorts.tables.names import Finder, as_list, unique_names
from harness.cohorts.tables.numbers import Notation, find_notation, is_stored_as_numbers
from harness.cohorts.tables.parse import Source
from harness.cohorts.tables.parsed import Parsed
from harness.cohorts.tables.roles import Declared, Roles
from harness.cohorts.tables.table import Table, Variable
from harness.core.errors import HarnessError

Learned = Mapping[str, Mapping[str, Any]]
NOTHING = Variable()
# Under such a name 3/24 is a month.
WHEN = re.compile(r"\b(date|datum|fecha|dob|month|year)\b")


def sources_of(
    table: Table,
    names: list[str],
    roles: Roles,
    decimal: str | None,
    features: Mapping[str, str] | None = None,
    learned: Learned | None = None,
) -> tuple[dict[str, Source], Declared]:
    """The columns by name, with compound ones split, and the roles matched to them.

    For new rows, ``features`` are a model's and ``learned`` is what :func:`learned_from` gave.
    """
    columns = dict(zip(names, columns_of(table.frame), strict=True))
    written = (cells for cells in columns.values() if not is_stored_as_numbers(cells))
    samples = (sample_of(cells, 300).tolist() for cells in islice(written, 200))
    notation = find_notation(samples, decimal or table.decimal, table.separator)
    finder = Finder(names)
    saved = {finder.by_name(name) or name: _saved(facts) for name, facts in (learned or {}).items()}
    if features is None:
        splits = _find_splits(columns, roles, finder, notation)
    else:
        splits = {name: saved[name] for name in names if saved.get(name, NOTHING).parts}
    declared = Declared(roles, names, splits)
    trained = {finder.by_name(name) or name for name in features or ()}

    sources = {}
    for name, cells in columns.items():
        about, marks = table.variables.get(name, NOTHING), declared.marks[name]
        parts: Mapping[str, Cells] = {name: cells}
        if split := splits.get(name):
            whole = pd.Series(cells)
            values = (
                compound.split_answers(whole, split.options, marks.words)
                if split.options
                else compound.split_pairs(whole)
            )
            parts, about = dict(zip(split.parts, values, strict=True)), NOTHING
        for key, part in parts.items():
            source = Source(key, part, declared.marks[key], notation, about)
            if key in trained:
                source = _as_trained(source, saved.get(key))
            sources[key] = _with_order(source, declared, is_trained=key in trained)
    return sources, declared


def learned_from(source: Source, parsed: Parsed) -> dict[str, Any]:
    """What new rows need in order to be read as this feature was."""
    facts = {
        "value_labels": source.about.value_labels,
        "codes": list(source.marks.codes),
        "levels": list(parsed.levels),
        "ordered": parsed.is_ordinal,
        "cell_unit": parsed.unit,
        "range": list(parsed.range) if parsed.kind == "numeric" else None,
    }
    return {key: value for key, value in facts.items() if value}


def _saved(facts: Mapping[str, Any]) -> Variable:
    tuples = {key: tuple(value) for key, value in facts.items() if isinstance(value, list)}
    return Variable(**{**facts, **tuples})


def _as_trained(source: Source, saved: Variable | None) -> Source:
    """The file's own labels count if the model knows them, since its codes may have changed."""
    own = source.about
    if saved is None:  # A model that kept no reading took every cell as it stood.
        about = replace(own, value_labels={}, levels=(), ordered=False)
        return replace(
            source,
            about=about,
            marks=replace(
                source.marks, guess=source.marks.guess and is_stored_as_numbers(source.cells)
            ),
        )
    labels = saved.value_labels
    if set(own.value_labels.values()) & set(saved.levels):
        labels = own.value_labels
    about = replace(
        saved, label=own.label, unit=own.unit, value_labels=labels, codes=(*own.codes, *saved.codes)
    )
    return replace(source, about=about)


def _with_order(source: Source, declared: Declared, *, is_trained: bool) -> Source:
    """A declared order comes before the file's, and a model's before both."""
    if source.about.codes:
        source = source.with_codes(source.about.codes)
    dtype, about = source.cells.dtype, source.about
    if is_trained:
        return source
    if source.name in declared.ordinal:
        levels = [source.level(value) for value in declared.ordinal[source.name]]
        if len(set(map(category_key, levels))) < max(2, len(levels)):
            raise HarnessError(
                f"dataset.ordinal: give column '{source.name}' two or more different levels, "
                "lowest first: {COLUMN:[LOW,MIDDLE,HIGH]}."
            )
    elif source.name in declared.categorical:
        return replace(source, about=replace(about, levels=(), ordered=False))
    elif isinstance(dtype, pd.CategoricalDtype) and dtype.ordered:
        spelled = {category_key(level): level for level in map(source.level, dtype.categories)}
        levels = [
            lv
            for lv in spelled.values()
            if not is_no_answer(lv) and lv.lower() not in MISSING | source.marks.words
        ]
    else:
        return source
    return replace(source, about=replace(about, levels=tuple(levels), ordered=True))


def _find_splits(
    columns: Mapping[str, Cells], roles: Roles, finder: Finder, notation: Notation
) -> dict[str, Variable]:
    """The columns whose cells hold two numbers or several answers, and the names of their parts."""
    written = [name for name, cells in columns.items() if cells.dtype.kind == "O"]
    if not written:
        return {}

    def named(*settings: Any) -> set[str | None]:
        return {finder.get(name) for setting in settings for name in as_list(setting)}

    survival = roles.survival if isinstance(roles.survival, Mapping) else {}
    whole = named(
        roles.id,
        roles.truth,
        roles.treatment,
        roles.ordinal,
        roles.exclude,
        survival.get("time"),
        survival.get("event"),
    )
    categorical = named(roles.categorical)
    used = named(roles.features, roles.outcomes, roles.covariates)
    splits = {}
    for name in written:
        column = columns[name]
        if name in whole or has_id_name(name) or WHEN.search(words_of(name)):
            continue
        present = compound.answered(present_in(column, Marks()))
        if not any(mark in "".join(present) for mark in "/,;| "):
            continue
        options: list[str] = []
        if name not in categorical and compound.are_pairs(present):
            wanted = [f"{name}_1", f"{name}_2"]
        elif (several := compound.several_answers(present)) == "yes" or (
            several == "maybe" and name in categorical
        ):
            options = compound.options_of(column)
            wanted = [f"{name}_{option}" for option in options]
        else:
            halves = all(cell.endswith(",5") for cell in present if "," in cell)
            decimals = notation.decimal == "," and (notation.certain or halves)
            if several == "maybe" and not decimals and (roles.features is None or name in used):
                example = next(cell for cell in present if "," in cell)
                raise HarnessError(
                    f"Column '{name}' holds '{example}' among whole numbers. If that is two "
                    f'answers, set "dataset.categorical=[{name}]". If it is a decimal, set '
                    "\"dataset.decimal=','\"."
                )
            continue
        parts = unique_names([*columns, *wanted])[0][len(columns) :]
        splits[name] = Variable(parts=tuple(parts), options=tuple(options))
    return splits
