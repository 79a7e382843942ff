"""A run's tables as CSV files."""

from dataclasses import fields

import pandas as pd

from harness.analysis.findings import Findings
from harness.analysis.profiles.clusters import shareable_profiles
from harness.analysis.scores import Cluster
from harness.report import bedside, outcomes, sensitivity
from harness.report.table_one import TableOne
from harness.store.formats import csv_text


def table_files(found: Findings, table_one: TableOne) -> dict[str, str]:
    """``tables/`` is exact. Where that could give a row away, ``shared/`` has what MLflow gets."""
    clusters = pd.DataFrame(map(vars, found.clusters), columns=[f.name for f in fields(Cluster)])
    trials = pd.json_normalize(list(map(vars, found.choice.trials)))
    measured = outcomes.tables(found.outcomes, shared=False)
    exact = {
        "clusters": clusters.assign(name=found.names),
        "trials": trials.rename_axis("trial").reset_index(),
        "latent_classes": pd.DataFrame(map(vars, found.choice.classes)),
        "table_one": table_one.flat(found.given_names),
        "profiles": found.profiles,
        "truth": found.truth.reset_index(names="truth"),
        **measured,
        **bedside.tables(found),
        **sensitivity.tables(found),
    }
    exact = {name: table for name, table in exact.items() if len(table) or name == "clusters"}
    # An empty twin, so that an exact table is never sent for want of one.
    coarse = dict.fromkeys(measured, pd.DataFrame()) | outcomes.tables(found.outcomes, shared=True)
    if "profiles" in exact:
        coarse["profiles"] = shareable_profiles(found.profiles)
    folders = {"tables": exact, "shared/tables": coarse}
    return {
        f"{folder}/{name}.csv": csv_text(table)
        for folder, tables in folders.items()
        for name, table in tables.items()
    }
