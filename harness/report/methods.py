"""A methods paragraph from the settings that were really used."""

import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from harness.analysis import Result
from harness.analysis.embeddings import TITLES, embedding_settings
from harness.analysis.findings import SURVIVAL, Interpretation
from harness.analysis.profiles.disclosure import LEAST_ROWS
from harness.analysis.verdict.assessment import DRAWS
from harness.core.job import Figures
from harness.core.text import counted
from harness.preparation.recipe import KNN_NEIGHBOURS
from harness.report.wording import joined, percent
from harness.store.identity import versions

WORKS = tomllib.loads(Path(__file__).with_name("references.toml").read_text(encoding="utf-8"))
# By the estimator's class, which a config file's name need not tell: its name and its work.
ALGORITHMS = {
    "KMeans": ("k-means", "kmeans"),
    "KMedians": ("k-medians", "kmedians"),
    "KMedoids": ("k-medoids", "kaufman"),
    "Agglomerative": ("agglomerative clustering", "kaufman"),
    "DBSCAN": ("DBSCAN", "dbscan"),
    "HDBSCAN": ("HDBSCAN", "hdbscan"),
    "MeanShift": ("mean shift", "mean_shift"),
    "FuzzyCMeans": ("fuzzy c-means", "fuzzy_cmeans"),
    "GaussianMixture": ("a Gaussian mixture", "gmm"),
    "Spectral": ("spectral clustering", "spectral"),
}
OBJECTIVES = {
    "silhouette": "mean silhouette width",
    "calinski_harabasz": "Calinski–Harabasz index",
    "dunn": "Dunn index",
    "neighbour_graph": "score for a balanced cut of the nearest-neighbour graph",
    "calibrated_silhouette": "mean silhouette width, less a penalty for ill-calibrated memberships",
    "borders": "score for sparse borders between clusters",
    "bic": "Bayesian information criterion",
}
SCALINGS = {
    "standard": "standardised to mean 0 and standard deviation 1",
    "robust": "centred on the median and divided by the interquartile range",
    "none": "not rescaled",
}


def settings_text(params: Mapping[str, Any]) -> str:
    return ", ".join(f"{name} = {value}" for name, value in params.items())


class Methods:
    """``text`` is the paragraph, and ``references`` the works that it cites."""

    def __init__(self, result: Result, found: Interpretation, figures: Figures) -> None:
        self._result, self._cited = result, set[str]()
        sentences = (
            *self._preparation(),
            *self._clustering(),
            *self._validation(),
            *self._interpretation(found),
            *(self._projection(name, figures.neighbours) for name in figures.projections),
            self._software(),
        )
        self.text = " ".join(sentences)
        self.references = sorted((WORKS[key]["entry"] for key in self._cited), key=str.lower)

    def _cite(self, key: str) -> str:
        self._cited.add(key)
        return f"({WORKS[key]['cited']})"

    def _preparation(self) -> Iterator[str]:
        prepared, features = self._result.prepared, self._result.cohort.features
        recipe, settings, n = prepared.recipe, prepared.recipe.settings, len(prepared.points)
        kinds = {"numeric": len(recipe.numeric), "categorical": len(recipe.levels)}
        variables = joined(
            counted(count, f"{kind} variable") for kind, count in kinds.items() if count
        )
        yield f"We clustered {n:,} rows on {variables}."
        if left_out := len(features) - n:
            why = "a missing value" if settings.impute == "complete" else "no measurement"
            yield f"We left out {counted(left_out, 'row')} with {why}."
        if imputed := imputed_cells(self._result):
            rule = f"the mean of the {KNN_NEIGHBOURS} nearest rows"
            if settings.impute == "median":
                rule = "the column's median" + " or commonest level" * bool(recipe.levels)
            share = percent(imputed / n / features.shape[1])
            yield f"We replaced {counted(imputed, 'missing value')} ({share}) by {rule}."
        gower = settings.distance == "gower"
        if recipe.numeric:
            steps = ["divided by their range" if gower else SCALINGS[settings.scale]]
            if settings.transform == "log1p":
                steps.insert(0, "transformed by log(1 + x)")
            elif settings.transform == "yeo_johnson":
                steps.insert(0, f"power-transformed {self._cite('yeo_johnson')}")
            yield f"Numeric variables were {joined(steps)}."
        if recipe.levels and not gower:
            apart = (
                "the median standard deviation of the numeric variables" if recipe.numeric else 1
            )
            yield f"Categories were coded as indicators, two levels differing by {apart}."
        if settings.pca is not None:
            count = prepared.points.X.shape[1]
            kept = percent(recipe.constants["pca_shares"][:count].sum())
            yield f"We kept {counted(count, 'principal component')} ({kept} of the variance)."
        if gower:
            yield f"Rows were compared by Gower's distance {self._cite('gower')}."

    def _clustering(self) -> Iterator[str]:
        result, clustering = self._result, self._result.clustering
        name, work = ALGORITHMS.get(type(clustering.fitted).__name__, (result.algorithm, ""))
        cited = f" {self._cite(work)}" if work else ""
        given = f" with {settings_text(result.params)}" if result.params else ""
        yield f"The method was {name}{cited}{given}."
        if (search := clustering.search) and search.ranked:
            objective = OBJECTIVES.get(search.objective, search.objective)
            chosen = joined(search.ranked[0].params)
            if result.method.candidates:
                tried = joined(dict.fromkeys(trial.algorithm for trial in search.trials))
                yield f"We searched {tried}."
                chosen = "the method and its parameters"
            yield (
                f"We chose {chosen} among "
                f"{counted(len(search.trials), 'setting')} by the best {objective}, without using "
                "any label or outcome."
            )
        yield from (f.message for f in clustering.flags if f.code in ("sampled", "no_valid_trial"))

    def _validation(self) -> Iterator[str]:
        result = self._result
        if (verdict := result.verdict).valley:
            yield (
                f"We tested {verdict.n_rows:,} rows for a valley in the density against a Gaussian "
                "copula with unimodal margins and, failing that, for a tighter split than a normal "
                f"distribution gives, by sequential Monte Carlo tests {self._cite('besag')} of up "
                f"to {DRAWS} draws (verdict: {verdict.kind}, Bonferroni-corrected "
                f"p = {verdict.p_value:.2g})."
            )
        if "silhouette" in result.metrics:
            yield f"Separation was measured by silhouette width {self._cite('silhouette')}."
        if result.stability:
            yield (
                "The stability of each cluster is its mean Jaccard similarity over "
                f"{len(result.stability.jaccards)} bootstrap resamples {self._cite('stability')}."
            )
        if result.takes_k and result.advice.gap:
            yield (
                f"The gap statistic {self._cite('gap')} for k-means used "
                f"{result.protocol.gap_references} reference sets."
            )
        if "ari" in result.metrics:
            yield f"Agreement with the known groups is the adjusted Rand index {self._cite('ari')}."

    def _interpretation(self, found: Interpretation) -> Iterator[str]:
        if found.profiles["smd"].notna().any():
            yield (
                "Clusters are described on measured values in original units, with standardised "
                f"differences {self._cite('smd')} and no tests on the clustered variables."
            )
        by_test: dict[str, list[str]] = {}
        for name, comparison in found.outcomes.items():
            if comparison.test:
                by_test.setdefault(comparison.test, []).append(name)
        if by_test:
            tests = (f"{joined(names)} by the {test} test" for test, names in by_test.items())
            yield (
                f"Between the clusters with at least {LEAST_ROWS} known values, we compared "
                f"{'; '.join(tests)}."
            )
        if sum(map(len, by_test.values())) > 1:
            yield f"P-values were corrected by Holm's method {self._cite('holm')}."
        if any("share" in comparison.groups for comparison in found.outcomes.values()):
            yield f"Rates have 95% score intervals {self._cite('wilson')}."
        if SURVIVAL in found.outcomes and len(found.survival_curves):
            yield f"Survival is the product-limit estimate {self._cite('kaplan_meier')}."

    def _projection(self, name: str, neighbours: int | None) -> str:
        n_rows = len(self._result.clustering.sample)
        settings = settings_text(embedding_settings(name, n_rows, neighbours))
        return f"{TITLES[name]} {self._cite(name)} with {settings} served for display only."

    def _software(self) -> str:
        own, *others = (f"{name} {version}" for name, version in sorted(
            versions().items(), key=lambda item: item[0] != "cluster-harness"
        ))  # fmt: skip
        return f"We used {own} ({', '.join(others)}) with seed {self._result.seed}."


def imputed_cells(result: Result) -> int:
    """Missing values in the rows that were clustered."""
    prepared, features = result.prepared, result.cohort.features
    return prepared.points.remember(
        "imputed cells", lambda: int(features.isna().to_numpy()[prepared.used].sum())
    )
