"""``model/``: JSON and plain arrays, so that opening a model can run no code."""

import io
import zipfile
from collections.abc import Mapping
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import numpy as np

from harness.analysis import Result
from harness.analysis.assignment.model import Model
from harness.analysis.assignment.replication import cluster_means
from harness.analysis.assignment.rules import Rule
from harness.analysis.assignment.saved import SavedModel
from harness.cohorts.tables.names import Finder
from harness.core.cohort import Cohort
from harness.core.errors import HarnessError
from harness.core.protocol import Preparation
from harness.preparation import Recipe
from harness.store.formats import FORMAT_VERSION, json_text, read_json

MODEL_ARRAYS = ("rows", "row_labels", "numbering", "remote_rows")
CARD_FIELDS = tuple(f.name for f in fields(SavedModel) if f.name not in ("model", "loyalty"))
# Tuned afresh on another cohort, since they depend on how many rows it has.
DENSITY_PARAMS = ("eps", "min_samples", "min_cluster_size", "bandwidth")


def saved_model(result: Result, reading: Mapping[str, Any]) -> SavedModel:
    cohort, model, used = result.cohort, result.clustering.model, result.prepared.used
    means = cluster_means(cohort.features[used], result.labels[used], model)
    return SavedModel(
        model=model,
        loyalty=result.rows.confidence[used][result.clustering.sample_rows],
        kinds={
            n: "categorical" if n in model.recipe.levels else "numeric" for n in cohort.features
        },
        algorithm=result.algorithm,
        params=result.params,
        settings={
            name: value
            for name, value in result.params.items()
            if name in result.method.fixed or name not in DENSITY_PARAMS
        },
        id_column=None if cohort.ids is None else cohort.ids.name,
        reading=_portable(reading, cohort),
        sizes=[cluster.size for cluster in result.clusters],
        n_rows=len(result.prepared.points),
        profiles=means.astype(object).where(means.notna(), None).to_dict("list"),
    )


def _portable(reading: Mapping[str, Any], cohort: Cohort) -> dict[str, Any]:
    """Settings that hold for another file: no line numbers, and columns by name."""
    kept = {key: value for key, value in reading.items() if key != "header" or value is False}
    if isinstance(marks := kept.get("missing"), Mapping):
        finder = Finder([column.name for column in cohort.columns])
        kept["missing"] = {finder.find(key, "missing"): value for key, value in marks.items()}
    return kept


def model_files(saved: SavedModel) -> dict[str, bytes]:
    model, recipe = saved.model, saved.model.recipe
    card = {
        "format_version": FORMAT_VERSION,
        **{name: getattr(saved, name) for name in CARD_FIELDS},
        "preprocess": asdict(recipe.settings),
        "levels": recipe.levels,
        "rule": {"kind": model.rule.kind, "settings": model.rule.settings},
        "reach": model.reach,
        "makes_noise": model.makes_noise,
    }
    arrays: dict[str, Any] = {name: getattr(model, name) for name in MODEL_ARRAYS}
    arrays |= {f"recipe.{name}": value for name, value in recipe.constants.items()}
    arrays |= {f"rule.{name}": value for name, value in model.rule.arrays.items()}
    np.savez(buffer := io.BytesIO(), allow_pickle=False, loyalty=saved.loyalty, **arrays)
    return {"model.json": json_text(card).encode(), "arrays.npz": buffer.getvalue()}


def read_model(path: Path) -> SavedModel:
    """``path`` is a ``model`` folder, or the run's folder that holds one."""
    folders = [path, path / "model", *([path.parent] if path.name == "model.json" else [])]
    folder = next((place for place in folders if (place / "model.json").is_file()), None)
    if folder is None:
        raise HarnessError(f"There is no saved model in {path}: it lacks model.json.")
    card = read_json(folder / "model.json")
    try:
        with np.load(folder / "arrays.npz", allow_pickle=False) as file:
            return _from_parts(card, dict(file))
    except (KeyError, TypeError, ValueError, EOFError, zipfile.BadZipFile) as error:
        raise HarnessError(f"The model in {folder} is damaged: {error}") from None


def _from_parts(card: dict[str, Any], arrays: dict[str, np.ndarray]) -> SavedModel:
    def under(prefix: str) -> dict[str, np.ndarray]:
        return {k.removeprefix(prefix): v for k, v in arrays.items() if k.startswith(prefix)}

    numeric = tuple(name for name, kind in card["kinds"].items() if kind == "numeric")
    model = Model(
        recipe=Recipe(Preparation(**card["preprocess"]), numeric, card["levels"], under("recipe.")),
        rule=Rule(**card["rule"], arrays=under("rule.")),
        reach=card["reach"],
        makes_noise=card["makes_noise"],
        **{name: arrays[name] for name in MODEL_ARRAYS},
    )
    return SavedModel(model, arrays["loyalty"], **{name: card[name] for name in CARD_FIELDS})
