"""``harness assign MODEL NEW.csv``."""

from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from harness.analysis.assignment.new_rows import Assigned, assign_cohort
from harness.analysis.assignment.saved import SavedModel
from harness.analysis.assignment.separation import LEAST_P
from harness.cohorts.tables import NEW_ROW_SETTINGS, features_like
from harness.config.composer import Composer
from harness.config.methods import method_from, parameters_in
from harness.core.checks import typed
from harness.core.errors import HarnessError
from harness.core.job import Figures
from harness.core.method import Method
from harness.core.text import aligned, number
from harness.report import validation
from harness.store.saved_model import read_model

SAME_UNITS = "dataset.same_units"
SETTINGS = (*(f"dataset.{key}" for key in NEW_ROW_SETTINGS), SAME_UNITS)


def assign(options: Namespace) -> int:
    saved, composer = read_model(options.model), Composer(options.config_dir)
    # The plus sign, since the table's own config has no such key.
    texts = ["+" * text.startswith(SAME_UNITS) + text for text in options.settings]
    config = composer.settings(composer.expand(["dataset=table", *texts], False)[0])[0]
    given = {".".join(text.partition("=")[0].lstrip("+").split(".")[:2]) for text in texts}
    if other := given - {"output", "seed", "figures.format", "figures.dpi", *SETTINGS}:
        raise HarnessError(
            f"assign takes no setting '{other.pop()}'; the model fixes all but how the file is "
            f"read and which columns are outcomes: {', '.join(SETTINGS)}."
        )
    dataset, figures = config["dataset"], typed(Figures, config["figures"], "figures.")
    reading = {key: dataset[key] for key in NEW_ROW_SETTINGS if f"dataset.{key}" in given}
    cohort = features_like(
        options.table, saved.kinds, usual_id=saved.id_column, **(saved.reading | reading)
    )
    method = _method(composer, saved)
    assigned = assign_cohort(saved, cohort, method, config["seed"], dataset.get("same_units"))
    output = options.output or config["output"]
    folder = validation.save(assigned, Path(str(output)).expanduser() if output else None, figures)
    print(*_summary(assigned), f"Files: {folder}", sep="\n")
    return 0


def _method(composer: Composer, saved: SavedModel) -> Method | None:
    """Found by name among the configs. A model names no code, so it cannot make any run."""
    if saved.algorithm not in composer.loader.get_group_options("algorithm"):
        return None
    config = composer.settings([f"algorithm={saved.algorithm}"])[0]["algorithm"]
    return method_from(saved.algorithm, config | parameters_in(saved.settings))


def _summary(assigned: Assigned) -> Iterator[str]:
    trained = assigned.trained
    rows, *others = validation.statements(assigned)
    yield f"Rule for {trained.algorithm}: each row takes {trained.model.rule.description}."
    yield rows
    yield from (f"warning: {flag}" for flag in assigned.flags)
    if replication := assigned.replication:
        heading = "cluster,share before,share now,profile r,fresh Jaccard,border p,replicates"
        lines = [
            [
                str(row["cluster"]),
                f"{row['share_before']:.1%}",
                f"{row['share_now']:.1%}",
                number(row["profile_correlation"]),
                number(row["jaccard_with_fresh"]),
                "≤ " * (row["separation_p_value"] <= LEAST_P) + number(row["separation_p_value"]),
                {True: "yes", False: "no", None: "-"}[row.get("replicates")],
            ]
            for row in replication.clusters.to_dict("records")
        ]
        yield f"\n{aligned([heading.split(','), *lines])}"
    yield from others
