"""``model/``: JSON and plain arrays, so that opening a model can run no code."""

import io
import json
import zipfile
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from harness.algorithms.rules import saved_rule
from harness.algorithms.traits import traits_of
from harness.analysis import Result
from harness.analysis.assignment.examples import Examples
from harness.analysis.assignment.model import Model
from harness.analysis.assignment.replication import cluster_means
from harness.analysis.assignment.saved import SavedModel, fingerprints
from harness.analysis.findings import Findings
from harness.analysis.outcomes.comparisons import Comparison
from harness.core.errors import HarnessError
from harness.core.protocol import Preparation
from harness.preparation import Recipe
from harness.store.findings import from_plain, to_plain
from harness.store.formats import FORMAT_VERSION, json_text, read_json

MODEL_ARRAYS = ("rows", "row_labels", "numbering", "remote_rows")
CARD_FIELDS = (
    "kinds", "algorithm", "params", "settings", "id_column", "reading", "sizes", "n_rows",
    "profiles", "verdict", "names", "column_labels",
)  # fmt: skip
# What models of earlier releases lack.
LATER_FIELDS: dict[str, Any] = {"verdict": None, "names": [], "column_labels": {}}


def saved_model(result: Result, found: Findings) -> SavedModel:
    cohort, model, used = result.cohort, result.clustering.model, result.prepared.used
    features, labels = cohort.features[used], result.labels[used]
    order = result.prepared.order
    examples = Examples.of(features.iloc[order], labels[order], result.seed)
    means = cluster_means(features, labels, model.n_clusters, examples.categories)
    tuned_afresh = traits_of(result.clustering.fitted).size_dependent
    return SavedModel(
        model=model,
        stayed_share=result.rows.confidence[used][result.clustering.sample_rows],
        examples=examples,
        seen=fingerprints(result.prepared.points.X[features.isna().any(axis=1).to_numpy()]),
        outcomes=found.outcomes,
        names=list(found.names),
        column_labels={name: found.label_with_unit(name) for name in found.labels | found.units},
        verdict=found.verdict.kind,
        kinds={n: "categorical" if n in examples.categories else "numeric" for n in features},
        algorithm=result.algorithm,
        params=result.params,
        settings={
            name: value
            for name, value in result.params.items()
            if name in result.method.fixed or name not in tuned_afresh
        },
        id_column=None if cohort.ids is None else cohort.ids.name,
        reading=cohort.reading,
        sizes=[cluster.size for cluster in result.clusters],
        n_rows=len(result.prepared.points),
        profiles=means.astype(object).where(means.notna(), None).to_dict("list"),
    )


def model_files(saved: SavedModel) -> dict[str, bytes]:
    model, recipe, examples = saved.model, saved.model.recipe, saved.examples
    card = {
        "format_version": FORMAT_VERSION,
        **{name: getattr(saved, name) for name in CARD_FIELDS},
        "preprocess": asdict(recipe.settings),
        "numeric": recipe.numeric,
        "levels": recipe.levels,
        "examples": {"categories": examples.categories, "ordinal": examples.ordinal},
        "rule": {"kind": model.rule.kind, "settings": model.rule.settings},
        "reach": model.reach,
        "makes_noise": model.makes_noise,
    }
    arrays: dict[str, Any] = {name: getattr(model, name) for name in MODEL_ARRAYS}
    arrays |= {f"recipe.{name}": value for name, value in recipe.constants.items()}
    arrays |= {f"rule.{name}": value for name, value in model.rule.arrays.items()}
    arrays |= {"examples.values": examples.values, "examples.bounds": examples.bounds}
    arrays |= {"loyalty": saved.stayed_share, "seen": saved.seen}  # Format 1 fixes the first name.
    np.savez(buffer := io.BytesIO(), allow_pickle=False, **arrays)
    files = {"model.json": json_text(card).encode(), "arrays.npz": buffer.getvalue()}
    if saved.outcomes:
        content = {"format_version": FORMAT_VERSION, "outcomes": to_plain(saved.outcomes)}
        files["outcomes.json"] = json.dumps(content).encode()
    return files


def read_model(path: Path) -> SavedModel:
    """``path`` is a ``model`` folder, or the run's folder that holds one."""
    folders = [path, path / "model", *([path.parent] if path.name == "model.json" else [])]
    folder = next((place for place in folders if (place / "model.json").is_file()), None)
    if folder is None:
        raise HarnessError(f"There is no saved model in {path}: it lacks model.json.")
    card = LATER_FIELDS | read_json(folder / "model.json")
    try:
        with np.load(folder / "arrays.npz", allow_pickle=False) as file:
            saved = _from_parts(card, dict(file))
        if (beside := folder / "outcomes.json").is_file():
            outcomes = from_plain(read_json(beside)["outcomes"], dict[str, Comparison])
            saved = replace(saved, outcomes=outcomes)
    except (KeyError, TypeError, ValueError, EOFError, zipfile.BadZipFile) as error:
        raise HarnessError(f"The model in {folder} is damaged: {error}") from None
    return replace(saved, names=_given_names(folder.parent, saved.sizes) or saved.names)


def _given_names(run: Path, sizes: list[int]) -> list[str]:
    """Clusters may have been named since, which shows in the record beside the model."""
    with suppress(OSError, HarnessError, KeyError):
        clusters = read_json(run / "result.json")["clusters"]
        if [cluster["size"] for cluster in clusters] == sizes:
            return [cluster["name"] for cluster in clusters]
    return []


def _from_parts(card: dict[str, Any], arrays: dict[str, np.ndarray]) -> SavedModel:
    def under(prefix: str) -> dict[str, Any]:
        return {k.removeprefix(prefix): v for k, v in arrays.items() if k.startswith(prefix)}

    columns, levels = list(card["kinds"]), card["levels"]
    numeric = tuple(card.get("numeric", (name for name in columns if name not in levels)))
    model = Model(
        recipe=Recipe(Preparation(**card["preprocess"]), numeric, levels, under("recipe.")),
        rule=saved_rule(**card["rule"], arrays=under("rule.")),
        reach=card["reach"],
        makes_noise=card["makes_noise"],
        **{name: arrays[name] for name in MODEL_ARRAYS},
    )
    if "examples" in card:
        examples, seen = Examples(columns, **card["examples"], **under("examples.")), arrays["seen"]
    else:
        profiles = pd.DataFrame(card["profiles"], dtype=float)
        logged = model.recipe.settings.transform == "log1p"
        examples = Examples.like_profiles(columns, levels, profiles, card["sizes"], logged)
        seen = fingerprints(model.rows)
    told = {name: card[name] for name in CARD_FIELDS}
    return SavedModel(model, arrays["loyalty"], examples, seen, {}, **told)
