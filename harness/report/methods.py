"""A methods paragraph from the settings that were really used."""

import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path

from harness.analysis.choice import Choice
from harness.analysis.diagnostics import Diagnostics
from harness.analysis.embeddings import TITLES
from harness.analysis.findings import Findings
from harness.analysis.verdict.assessment import CORRECTION, DRAWS
from harness.core.citation import Citation
from harness.core.text import counted
from harness.metrics import METRICS
from harness.report import bedside, outcomes, preparation, sensitivity
from harness.report.answer import verdict_p
from harness.report.parameters import TUNED, settings_text
from harness.report.wording import joined
from harness.search.score import N_REFITS, REFITTED_SHARE, SLIVER, STRATUM_COST

WORKS = tomllib.loads(Path(__file__).with_name("references.toml").read_text(encoding="utf-8"))
REPEATS = {
    "dropped": "",
    "kept": ", keeping repeated rows",
    "spread": ", with repeated rows jittered by the scatter of their nearest neighbours",
}
CONCLUSIONS = {
    "clusters": "This gave evidence of separated groups",
    "inconclusive": "This showed some structure, but no clear evidence of separated groups",
    "none": "This gave no evidence of separated groups",
}


class Methods:
    """``text`` is the paragraph, and ``references`` the works that it cites."""

    def __init__(self, found: Findings, seen: Diagnostics, versions: Mapping[str, str]) -> None:
        self._found, self._seen, self._cited = found, seen, set[str]()
        sentences = (
            *preparation.sentences(found, self._cite),
            *self._clustering(),
            *self._validation(),
            *self._interpretation(found),
            *(self._projection(name) for name in TITLES if name in seen.projections),
            self._software(versions),
        )
        self.text = " ".join(sentences)
        self.references = sorted(self._cited, key=str.lower)

    def _cite(self, work: Citation | str) -> str:
        """``work`` may be a key of references.toml."""
        citation = Citation(**WORKS[work]) if isinstance(work, str) else work
        self._cited.add(citation.entry)
        return f"({citation.cited})"

    def _clustering(self) -> Iterator[str]:
        if (choice := self._found.choice).given:
            yield f"The labels were made elsewhere, and read from the column '{choice.given}'."
            return
        cited = f" {self._cite(choice.citation)}" if choice.citation else ""
        settings = settings_text(choice.params)
        method = choice.name + cited + f" with {settings}" * bool(settings)
        chosen = (
            f"by the {choice.criterion}, among {counted(len(choice.trials), 'setting')} and "
            "without using any known group or outcome"
        )
        if choice.among_methods:
            yield f"We compared {joined(dict.fromkeys(choice.tried.values()))}."
        if choice.objective == "score" and choice.best is not None:
            yield from _by_the_score(choice, method)
        elif choice.among_methods and choice.best is not None:
            yield f"We chose {chosen}; the best was {method}."
        elif not choice.among_methods:
            yield f"We used {method}."
            if choice.tuned:
                tuned = joined(TUNED.get(name, f"the {name}") for name in choice.tuned)
                yield f"We chose {tuned} {chosen}."
        yield from (f.message for f in self._found.flags if f.code in ("sampled", "no_valid_trial"))

    def _validation(self) -> Iterator[str]:
        found = self._found
        if (verdict := found.verdict).valley:
            repeated = any(flag.code == "repeated_ids" for flag in found.flags)
            rows = f"{verdict.n_rows:,} rows" + ", one for each id," * repeated
            yield (
                f"We tested {rows} for separated groups against a single population (a Gaussian "
                "copula with the data's correlations and unimodal margins), by the deepest valley "
                "in the density and by the sparsest borders of k-means partitions, in sequential "
                f"Monte Carlo tests {self._cite('besag')} of up to {DRAWS} draws. The smaller "
                f"p-value was multiplied by {CORRECTION}, a conservative Bonferroni correction."
            )
            if verdict.split:
                yield "Failing that, we tested for a tighter split than a normal population gives."
            yield f"{CONCLUSIONS[verdict.kind]} ({verdict_p(verdict)})."
        else:
            yield verdict.sentence
        if found.strata:
            unless = "As not all our borders are sparse, we" if verdict.kind == "clusters" else "We"
            yield f"{unless} treat the parts as strata, not as distinct kinds."
        if "silhouette" in found.metrics:
            cited = self._cite(METRICS["silhouette"].citation)
            yield f"Separation was measured by silhouette width {cited}."
        if self._seen.jaccards is not None:
            yield (
                f"The stability of each {found.noun} is its mean Jaccard similarity over "
                f"{found.protocol.n_resamples} bootstrap resamples {self._cite('stability')}"
                f"{REPEATS[found.choice.repeats]}."
            )
        if self._seen.advice and self._seen.advice.gap:
            yield (
                f"The gap statistic {self._cite('gap')} for k-means used "
                f"{found.protocol.gap_references} reference sets."
            )
        if "ari" in found.metrics:
            cited = self._cite(METRICS["ari"].citation)
            yield f"Agreement with the known groups is the adjusted Rand index {cited}."

    def _interpretation(self, found: Findings) -> Iterator[str]:
        if found.profiles["smd"].notna().any():
            yield (
                f"{found.nouns.capitalize()} are described on measured values in original units, "
                f"with standardised differences {self._cite('smd')} and no tests on the clustered "
                "variables."
            )
        yield from outcomes.methods(found.labelled_outcomes, self._cite, found.noun)
        yield from bedside.methods(found, self._cite)
        yield from sensitivity.methods(found, self._cite)

    def _projection(self, name: str) -> str:
        settings = settings_text(self._seen.projections[name].settings)
        return f"{TITLES[name]} {self._cite(name)} with {settings} served for display only."

    def _software(self, versions: Mapping[str, str]) -> str:
        own, *others = (f"{name} {version}" for name, version in sorted(
            versions.items(), key=lambda item: item[0] != "cluster-harness"
        ))  # fmt: skip
        return f"The software was {own} ({', '.join(others)}), with seed {self._found.seed}."


def _by_the_score(choice: Choice, method: str) -> Iterator[str]:
    among = f"Among {len(choice.trials):,} settings, and without using any known group or outcome,"
    if choice.separated:
        yield f"{among} we took the partition with the sparsest borders in a neighbour graph."
    else:
        yield (
            f"{among} we found none with sparse borders between its clusters. So we took the "
            "stratification that agreed best (mean adjusted Rand index) with latent class models "
            f"refitted on {N_REFITS} random {REFITTED_SHARE:.0%} subsets, less {STRATUM_COST} for "
            f"each stratum past two, and avoided strata of under {SLIVER:.0%} of the rows."
        )
    yield f"That was {method}."
