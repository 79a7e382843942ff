"""A run's tables: whole for CSV files, and cut and worded for the page."""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np
import pandas as pd

from harness.analysis.findings import Findings
from harness.analysis.profiles.clusters import ALL
from harness.analysis.profiles.description import Description
from harness.analysis.profiles.disclosure import published
from harness.analysis.profiles.moments import SKEWED
from harness.analysis.scores import Cluster
from harness.report import outcomes
from harness.report.palette import SHOWN
from harness.report.wording import DASH, fixed, percent

# The most rows of Table 1 and of the heat map, and the groups that fit across a printed page.
PROFILE_ROWS = 40
GROUPS_ACROSS = 5


@dataclass(frozen=True, eq=False)
class TableOne:
    """``cells`` and ``differences`` are text, and ``shifts`` numbers, all variables × groups."""

    cells: pd.DataFrame
    differences: pd.DataFrame
    shifts: pd.DataFrame
    n_variables: int

    def blocks(self) -> list[tuple[list[str], list[tuple[Any, ...]]]]:
        """The groups, a few at a time, with each variable's words and pairs of cell and SMD."""
        groups = list(self.cells.columns)
        size = -(-len(groups) // -(-len(groups) // GROUPS_ACROSS))
        pairs = np.dstack([self.cells.to_numpy(), self.differences.to_numpy()])
        return [
            (
                groups[start : start + size],
                list(zip(self.cells.index, pairs[:, start : start + size].tolist(), strict=True)),
            )
            for start in range(0, len(groups), size)
        ]

    def flat(self) -> pd.DataFrame:
        columns = {}
        for group in self.cells:
            columns[group if not group.isdecimal() else f"cluster {group}"] = self.cells[group]
            if group != ALL:
                columns[f"smd {group}"] = self.differences[group].str.replace("−", "-")
        return pd.DataFrame(columns).reset_index(names=["variable", "summary"])


def table_one(profiles: pd.DataFrame, description: Description) -> TableOne:
    """In a wide table, the variables on which some cluster lies farthest from the mean."""
    groups = list(profiles["cluster"].unique())
    shown = [j for j, group in enumerate(groups) if not group.isdecimal() or int(group) < SHOWN]
    shifts = profiles["shift"].to_numpy().reshape(-1, max(1, len(groups)))[:, shown]
    reach = np.nan_to_num(np.abs(shifts)).max(axis=1, initial=0)
    kept = np.sort(np.argsort(-reach, kind="stable")[:PROFILE_ROWS])
    rows = list(
        profiles.iloc[(kept[:, None] * len(groups) + shown).ravel().astype(int)].itertuples()
    )
    columns = description.columns
    skewed = set(columns["feature"][columns["skewness"].abs() > SKEWED])
    summaries = [_summary(row, row.feature in skewed) for row in rows]
    firsts = range(0, len(rows), max(1, len(shown)))
    variables = [" = ".join(filter(None, (rows[i].feature, rows[i].level))) for i in firsts]
    index = pd.MultiIndex.from_arrays([variables, [summaries[i][0] for i in firsts]])
    names = [groups[j] for j in shown]

    def laid_out(texts: list[str]) -> pd.DataFrame:
        return pd.DataFrame(np.array(texts, object).reshape(len(kept), len(names)), index, names)

    return TableOne(
        laid_out([text for _, text in summaries]),
        laid_out([fixed(row.smd) for row in rows]),
        pd.DataFrame(shifts[kept], variables, names).iloc[:, 1:],
        len(shifts),
    )


def finding_tables(found: Findings) -> dict[str, pd.DataFrame]:
    """By file name. Only those that have something to say."""
    tables = {"profiles": published(found.profiles)}
    clusters = pd.DataFrame(map(vars, found.clusters), columns=[f.name for f in fields(Cluster)])
    tables["clusters"] = clusters.assign(name=found.names)
    trials = pd.json_normalize(list(map(vars, found.choice.trials)))
    tables["trials"] = trials.rename_axis("trial").reset_index()
    tables |= outcomes.tables(found.outcomes, shared=True)
    tables["truth"] = found.truth.reset_index(names="truth")
    return {name: table for name, table in tables.items() if len(table) or name == "clusters"}


def _summary(row: Any, skewed: bool) -> tuple[str, str]:
    """What kind of summary suits the variable, and the summary."""
    if row.level:
        kind, text = "n (%)", f"{fixed(row.count, 0)} ({percent(row.share)})"
    elif skewed:
        median, q1, q3 = (fixed(value, row.decimals) for value in (row.median, row.q1, row.q3))
        kind, text = "median [Q1; Q3]", f"{median} [{q1}; {q3}]"
    else:
        kind, text = "mean (sd)", f"{fixed(row.mean, row.decimals)} ({fixed(row.sd, row.decimals)})"
    return kind, DASH if text.startswith(DASH) else text
