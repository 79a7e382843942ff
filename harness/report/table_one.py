"""Table 1: each variable in each cluster, worded as a clinical paper has it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from harness.analysis.findings import Findings
from harness.analysis.profiles.clusters import ALL, nearly_constant
from harness.analysis.profiles.description import SKEWED
from harness.report.palette import SHOWN
from harness.report.wording import DASH, fixed, percent

# The most variables in Table 1 and rows in the heat map, and the groups that fit across a page.
MOST_VARIABLES = 40
GROUPS_ACROSS = 5


@dataclass(frozen=True)
class Line:
    """``cells`` and ``differences`` are by group. A level's line has no ``summary`` of its own."""

    variable: str
    level: str
    summary: str
    missing: str
    cells: dict[str, str]
    differences: dict[str, str]


@dataclass(frozen=True, eq=False)
class TableOne:
    """``others`` are variables that were not clustered. ``shifts`` is the heat map's."""

    groups: list[str]
    lines: list[Line]
    others: list[Line]
    shifts: pd.DataFrame
    n_shown: int

    def blocks(self) -> list[list[str]]:
        """The groups, a few at a time."""
        parts = np.array_split(self.groups, -(-len(self.groups) // GROUPS_ACROSS))
        return [part.tolist() for part in parts]

    def flat(self, given_names: dict[int, str]) -> pd.DataFrame:
        lines = self.lines + self.others
        columns = {
            "variable": [" = ".join(filter(None, (x.variable, x.level))) for x in lines],
            "summary": [line.summary or "n (%)" for line in lines],
        }
        for group in self.groups:
            name = given_names.get(int(group)) if group.isdecimal() else None
            heading = f"cluster {group}" if group.isdecimal() else group
            columns[heading + f": {name}" * bool(name)] = [x.cells[group] for x in lines]
            if group != ALL:
                columns[f"smd {group}"] = [x.differences[group].replace("−", "-") for x in lines]
        return pd.DataFrame(columns | {"missing": [x.missing.replace(",", "") for x in lines]})


def table_one(found: Findings) -> TableOne:
    """In a wide table, the variables on which some cluster lies farthest from the mean."""
    profiles = found.profiles
    groups = [g for g in profiles["cluster"].unique() if not g.isdecimal() or int(g) < SHOWN]
    reach = profiles["shift"].abs().fillna(0).groupby(profiles["feature"], sort=False).max()
    profiles = profiles[profiles["feature"].isin(reach.nlargest(MOST_VARIABLES).index)]
    clustered, others = (_variables(table, groups) for table in (profiles, found.other_profiles))
    return TableOne(
        groups,
        [line for levels in clustered.values() for line in _lines(found, levels)],
        [line for levels in others.values() for line in _lines(found, levels)],
        _shifts(found, clustered).reindex(columns=groups[1:]),
        len(clustered),
    )


# One variable's rows of the profiles: by level, and then group by group with all rows first.
Levels = dict[str, list[Any]]


def _variables(profiles: pd.DataFrame, groups: list[str]) -> dict[str, Levels]:
    variables: dict[str, Levels] = {}
    for row in profiles.itertuples():
        if row.cluster in groups:
            variables.setdefault(row.feature, {}).setdefault(row.level, []).append(row)
    return variables


def _lines(found: Findings, levels: Levels) -> Iterator[Line]:
    first = next(iter(levels.values()))
    name, missing = found.label_with_unit(first[0].feature), fixed(found.n_used - first[0].n, 0)
    groups, named = [row.cluster for row in first], list(filter(None, levels))

    def line(level: str, summary: str, cells: list[str]) -> Line:
        differences = [fixed(row.smd) for row in levels.get(level, [])] or [""] * len(groups)
        by_group = (dict(zip(groups, texts, strict=True)) for texts in (cells, differences))
        return Line(name, level, summary, missing * bool(summary), *by_group)

    def counts(level: str) -> list[str]:
        return [
            f"{fixed(row.count, 0)} ({percent(row.share)})"
            if row.share == row.share
            else _absent(row)
            for row in levels[level]
        ]

    if not named:
        yield line("", *_numbers(first))
    elif _yes_or_no(levels):
        yield line(named[-1], "n (%)", counts(named[-1]))
    else:
        yield line("", "n (%)", [""] * len(groups))
        yield from (line(level, "", counts(level)) for level in named)


def _yes_or_no(levels: Levels) -> bool:
    """Whether the last level, such as "yes", "1" or "true", says all."""
    overall = [rows[0] for rows in levels.values()]
    return len(overall) == 1 or (
        len(overall) == 2 and sum(r.count for r in overall) == overall[0].n
    )


def _numbers(rows: list[Any]) -> tuple[str, list[str]]:
    """Medians where a mean would mislead or give one row away."""
    if abs(rows[0].skewness) > SKEWED or any(nearly_constant(row.n_off_median) for row in rows):
        summary, form = "median [Q1; Q3]", "{} [{}; {}]"
        values = [(row.median, row.q1, row.q3) for row in rows]
        # Of positive values, the lower quartile may be far smaller than the spread.
        spreads = [min(q3 - q1 or np.inf, q1 if q1 > 0 else np.inf) for _, q1, q3 in values]
    else:
        summary, form = "mean (sd)", "{} ({})"
        values, spreads = [(row.mean, row.sd) for row in rows], [row.sd for row in rows]
    places = [_places(cell[0], spread) for cell, spread in zip(values, spreads, strict=True)]
    if all(value.is_integer() for cell in values for value in cell if value == value):
        places = [0] * len(places)
    # Alike along the line, unless that would give a cell many idle digits.
    return summary, [
        form.format(*(fixed(value, min(max(places), own + 2)) for value in cell))
        if cell[0] == cell[0]
        else _absent(row)
        for row, cell, own in zip(rows, values, places, strict=True)
    ]


def _absent(row: Any) -> str:
    return "withheld" if row.n else DASH


def _places(centre: float, spread: float) -> int:
    """The decimal places that show two digits of the spread, and three of a large centre."""
    least = spread if 0 < spread < np.inf else abs(centre)
    if abs(centre) > least:
        least = min(least, max(abs(centre), 1) / 10)
    return max(0, 1 - int(np.floor(np.log10(least)))) if least > 0 else 0


def _shifts(found: Findings, variables: dict[str, Levels]) -> pd.DataFrame:
    """A row for each numeric or ordinal variable, and for each other level in Table 1."""
    shown = [
        levels[level]
        for levels in variables.values()
        for level in ([""] if "" in levels else list(levels)[-1 if _yes_or_no(levels) else 0 :])
    ]
    shifts = pd.DataFrame(
        [{row.cluster: row.shift for row in rows} for rows in shown],
        [" = ".join(filter(None, (found.label(r[0].feature), r[0].level))) for r in shown],
    )
    reach = np.nan_to_num(np.abs(shifts.to_numpy(float))).max(axis=1, initial=0)
    return shifts.iloc[np.sort(np.argsort(-reach, kind="stable")[:MOST_VARIABLES])]
