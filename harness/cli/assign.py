"""``harness assign MODEL NEW.csv``."""

from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from harness.analysis.assignment.new_rows import Assigned, assign_cohort
from harness.analysis.assignment.rules import DESCRIPTIONS
from harness.analysis.assignment.saved import SavedModel
from harness.cohorts.tables import features_like
from harness.config.composer import Composer
from harness.config.methods import method_from, parameters_in
from harness.core.cohort import Cohort
from harness.core.errors import HarnessError
from harness.core.method import Method
from harness.core.text import aligned, number
from harness.store.folder import RESULTS, RunFolder, folder_words
from harness.store.formats import FORMAT_VERSION, csv_text, json_text
from harness.store.identity import digest
from harness.store.saved_model import read_model

READING = ("id", "missing", "sheet", "header", "columns", "separator", "decimal", "encoding")


def assign(options: Namespace) -> int:
    saved, composer = read_model(options.model), Composer(options.config_dir)
    config = composer.settings(composer.expand(["dataset=table", *options.settings], False)[0])[0]
    given = {text.partition("=")[0].lstrip("+") for text in options.settings}
    if other := given - {"output", "seed", *(f"dataset.{key}" for key in READING)}:
        raise HarnessError(
            f"assign takes no setting '{other.pop()}'; the model fixes all but how the file is "
            f"read: dataset.{', dataset.'.join(READING)}."
        )
    reading = {key: config["dataset"][key] for key in READING if f"dataset.{key}" in given}
    cohort = features_like(
        options.table, saved.kinds, usual_id=saved.id_column, **(saved.reading | reading)
    )
    assigned = assign_cohort(saved, cohort, _method(composer, saved), config["seed"])
    folder = _write(assigned, cohort, options.output or config["output"])
    print(*_summary(saved, assigned), f"Files: {folder}", sep="\n")
    return 0


def _method(composer: Composer, saved: SavedModel) -> Method | None:
    """Found by name among the configs. A model names no code, so it cannot make any run."""
    if saved.algorithm not in composer.loader.get_group_options("algorithm"):
        return None
    config = composer.settings([f"algorithm={saved.algorithm}"])[0]["algorithm"]
    return method_from(saved.algorithm, config | parameters_in(saved.settings))


def _write(assigned: Assigned, cohort: Cohort, output: Any) -> Path:
    texts = {"assignments.csv": csv_text(assigned.table)}
    found: dict[str, Any] | None = None
    if replication := assigned.replication:
        texts["tables/replication.csv"] = csv_text(replication.clusters)
        texts["tables/profiles.csv"] = csv_text(replication.profiles)
        clusters = replication.clusters.astype(object).where(replication.clusters.notna(), None)
        found = {"ari": replication.ari, "clusters": clusters.to_dict("records")}
    counts = assigned.table["status"].value_counts().to_dict()
    record = {"format_version": FORMAT_VERSION, "n_rows": len(assigned.labels), "status": counts}
    texts["result.json"] = json_text({**record, "replication": found, "files": list(texts)})
    identity = digest(texts)
    words = folder_words(cohort.name)
    path = Path(output or RESULTS / f"{words}-assigned-{identity[:10]}")
    folder = RunFolder(path, identity)
    with folder.claimed():
        folder.write({name: text.encode() for name, text in texts.items()}, replace=False)
    return path


def _summary(saved: SavedModel, assigned: Assigned) -> Iterator[str]:
    yield f"Rule for {saved.algorithm}: each row takes {DESCRIPTIONS[saved.model.rule.kind]}."
    counts = assigned.table.groupby(["status", "reason"], observed=True).size()
    told = (f"{n:,} {status}{f' ({why})' * bool(why)}" for (status, why), n in counts.items())
    yield f"{len(assigned.labels):,} rows: {', '.join(told)}."
    yield from (f"warning: {flag}" for flag in assigned.flags)
    if replication := assigned.replication:
        heading = [
            "cluster",
            "share before",
            "share now",
            "profile r",
            "fresh Jaccard",
            "replicates",
        ]
        rows = [
            [
                str(row["cluster"]),
                f"{row['share_before']:.1%}",
                f"{row['share_now']:.1%}",
                number(row["profile_correlation"]),
                number(row["jaccard_with_fresh"]),
                {True: "yes", False: "no", None: "-"}[row.get("replicates")],
            ]
            for row in replication.clusters.to_dict("records")
        ]
        yield f"\n{aligned([heading, *rows])}\n{replication.summary}"
    if assigned.note:
        yield assigned.note
