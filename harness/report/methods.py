"""A methods paragraph from the settings that were really used."""

import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from harness.analysis.diagnostics import Diagnostics
from harness.analysis.embeddings import TITLES
from harness.analysis.findings import SURVIVAL, Findings
from harness.analysis.profiles.disclosure import LEAST_ROWS
from harness.analysis.verdict.assessment import DRAWS
from harness.core.text import counted
from harness.preparation.recipe import KNN_NEIGHBOURS
from harness.report.wording import joined, percent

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

    def __init__(self, found: Findings, seen: Diagnostics, versions: Mapping[str, str]) -> None:
        self._found, self._seen, self._cited = found, seen, set[str]()
        sentences = (
            *self._preparation(),
            *self._clustering(),
            *self._validation(),
            *self._interpretation(found),
            *(self._projection(name) for name in TITLES if name in seen.projections),
            self._software(versions),
        )
        self.text = " ".join(sentences)
        self.references = sorted((WORKS[key]["entry"] for key in self._cited), key=str.lower)

    def _cite(self, key: str) -> str:
        self._cited.add(key)
        return f"({WORKS[key]['cited']})"

    def _preparation(self) -> Iterator[str]:
        found, recipe = self._found, self._found.recipe
        settings, n = recipe.settings, found.n_used
        kinds = {"numeric": len(recipe.numeric), "categorical": len(recipe.levels)}
        variables = joined(
            counted(count, f"{kind} variable") for kind, count in kinds.items() if count
        )
        yield f"We clustered {n:,} rows on {variables}."
        if left_out := found.n_rows - n:
            why = "a missing value" if settings.impute == "complete" else "no measurement"
            yield f"We left out {counted(left_out, 'row')} with {why}."
        if imputed := found.n_imputed:
            rule = f"the mean of the {KNN_NEIGHBOURS} nearest rows"
            if settings.impute == "median":
                rule = "the column's median" + " or commonest level" * bool(recipe.levels)
            share = percent(imputed / n / sum(kinds.values()))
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
            count = len(recipe.constants["pca_axes"])
            kept = percent(recipe.constants["pca_shares"][:count].sum())
            yield f"We kept {counted(count, 'principal component')} ({kept} of the variance)."
        if gower:
            yield f"Rows were compared by Gower's distance {self._cite('gower')}."

    def _clustering(self) -> Iterator[str]:
        choice = self._found.choice
        name, work = ALGORITHMS.get(choice.estimator, (choice.algorithm, ""))
        cited = f" {self._cite(work)}" if work else ""
        given = f" with {settings_text(choice.params)}" if choice.params else ""
        yield f"The method was {name}{cited}{given}."
        if choice.objective and choice.best is not None:
            objective = OBJECTIVES.get(choice.objective, choice.objective)
            chosen = joined(choice.tuned)
            if choice.among_methods:
                tried = joined(dict.fromkeys(trial.algorithm for trial in choice.trials))
                yield f"We searched {tried}."
                chosen = "the method and its parameters"
            yield (
                f"We chose {chosen} among "
                f"{counted(len(choice.trials), 'setting')} by the best {objective}, without using "
                "any label or outcome."
            )
        yield from (f.message for f in self._found.flags if f.code in ("sampled", "no_valid_trial"))

    def _validation(self) -> Iterator[str]:
        found = self._found
        if (verdict := found.verdict).valley:
            yield (
                f"We tested {verdict.n_rows:,} rows for a valley in the density against a Gaussian "
                "copula with unimodal margins and, failing that, for a tighter split than a normal "
                f"distribution gives, by sequential Monte Carlo tests {self._cite('besag')} of up "
                f"to {DRAWS} draws (verdict: {verdict.kind}, Bonferroni-corrected "
                f"p = {verdict.p_value:.2g})."
            )
        if "silhouette" in found.metrics:
            yield f"Separation was measured by silhouette width {self._cite('silhouette')}."
        if self._seen.jaccards is not None:
            yield (
                "The stability of each cluster is its mean Jaccard similarity over "
                f"{found.protocol.n_resamples} bootstrap resamples {self._cite('stability')}."
            )
        if self._seen.advice and self._seen.advice.gap:
            yield (
                f"The gap statistic {self._cite('gap')} for k-means used "
                f"{found.protocol.gap_references} reference sets."
            )
        if "ari" in found.metrics:
            yield f"Agreement with the known groups is the adjusted Rand index {self._cite('ari')}."

    def _interpretation(self, found: Findings) -> Iterator[str]:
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

    def _projection(self, name: str) -> str:
        settings = settings_text(self._seen.projections[name].settings)
        return f"{TITLES[name]} {self._cite(name)} with {settings} served for display only."

    def _software(self, versions: Mapping[str, str]) -> str:
        own, *others = (f"{name} {version}" for name, version in sorted(
            versions.items(), key=lambda item: item[0] != "cluster-harness"
        ))  # fmt: skip
        return f"We used {own} ({', '.join(others)}) with seed {self._found.seed}."
