"""The tables in docs/verdict.md and docs/choice.md."""

import argparse
from collections import Counter
from functools import partial
from statistics import fmean

import numpy as np

import harness
from benchmarks import cohorts, families
from benchmarks.suite import agreement, is_real, read_suite
from benchmarks.timing import heading, row
from harness.core.seeds import generator
from harness.metrics import ari

KINDS = ("clusters", "inconclusive", "none")
COHORTS = ("phenotypes", "crescents", "icu", "subtypes")
UNCHECKED = {"n_resamples": 0}


def verdicts(suite, n_draws):
    def tally(name, kinds):
        counts = Counter(kinds)
        row(name, counts.total(), *(counts[kind] for kind in KINDS))

    heading("Data", "Draws", *KINDS)
    makers = {family.__name__: family for family in families.NULLS}
    makers |= {f"two normals, {d} sd": partial(families.two_normals, apart=d) for d in (4, 3)}
    for name, make in makers.items():
        tables, own = (make(generator(s, name)) for s in range(n_draws)), families.preparation(make)
        tally(name, (harness.assess(t, s, preprocess=own).kind for s, t in enumerate(tables)))
    for name in ("gaussian_null", *COHORTS):
        cases = (families.built_in(name, seed) for seed in range(n_draws))
        tally(name, (harness.assess(c, s, preprocess=p).kind for s, (c, p) in enumerate(cases)))
    for name, real in (("suite, synthetic", False), ("suite, real", True)):
        tally(name, (harness.assess(X).kind for label, X, _ in suite if is_real(label) == real))


def choices(suite, n_seeds):
    heading("Set", "auto", "k-means by silhouette", "Best trial", "Chosen", "Clusters")
    scores = {}
    for name, X, references in suite:
        auto, kmeans = (harness.evaluate(X, a, protocol=UNCHECKED) for a in ("auto", "kmeans"))
        trials, as_input = auto.clustering.search.trials, np.argsort(auto.clustering.sample_rows)
        tried = [trial.partition.labels[as_input] for trial in trials if trial.partition]
        best = max(agreement(labels, references) for labels in tried)
        scores[name] = (
            agreement(auto.labels, references),
            agreement(kmeans.labels, references),
            best,
        )
        row(name, *scores[name], auto.algorithm, len(auto.clusters))
    for label, names in (("all", list(scores)), ("real", list(filter(is_real, scores)))):
        if names:
            row(
                f"Mean, {label}",
                *np.mean([scores[name] for name in names], axis=0).tolist(),
                "",
                "",
            )

    heading("Cohort", "Mean ARI", "Worst ARI", "Clusters found (seeds)")
    for name in COHORTS:
        found, counts = [], Counter()
        for seed in range(n_seeds):
            cohort, preprocess = families.built_in(name, seed)
            labels = harness.select(cohort, seed, preprocess=preprocess).labels
            found.append(ari(cohort.truth, labels))
            counts[int(labels.max()) + 1] += 1
        row(name, fmean(found), min(found), ", ".join(f"{k} ({n})" for k, n in counts.items()))


def real_cohorts(folder):
    heading("Cohort", "auto", "Best of three", "k given", "k-means by silhouette", "Verdict")
    scores, found = [], 0
    for name, frame, truth in cohorts.labelled(folder):
        answers = [ari(truth, answer.labels) for answer in harness.select(frame).alternatives]
        given = harness.select(frame, n_clusters=truth.nunique())
        kmeans = harness.evaluate(
            frame, "kmeans", preprocess={"scale": "standard"}, protocol=UNCHECKED
        )
        scores.append([answers[0], max(answers), *(ari(truth, r.labels) for r in (given, kmeans))])
        row(name, *scores[-1], kind := harness.assess(frame).kind)
        found += kind == "clusters" and name in cohorts.RECOVERABLE
    row("Mean", *np.mean(scores, axis=0).tolist(), f"{found} of {len(cohorts.RECOVERABLE)}")

    heading("Cohort", "Sizes", "Reproducibility")
    agreements = []
    for name, frame in cohorts.survival(folder):
        labels = harness.select(frame).labels
        agreements.append(cohorts.reproducibility(frame, labels))
        row(name, "/".join(map(str, np.bincount(labels[labels >= 0]))), agreements[-1])
    row("Mean", "", fmean(agreements))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", help="a folder of NAME.data.gz and NAME.labelsN.gz files")
    parser.add_argument("cohorts", help="a folder with labelled/ and survival/ tables")
    parser.add_argument("--only", choices=["cohorts", "verdict", "choice"])
    parser.add_argument("--draws", type=int, default=200, help="for each family of the verdict")
    parser.add_argument("--seeds", type=int, default=10, help="for each cohort of the choice")
    options = parser.parse_args()
    suite = list(read_suite(options.suite))
    if options.only in (None, "cohorts"):
        real_cohorts(options.cohorts)
    if options.only in (None, "verdict"):
        verdicts(suite, options.draws)
    if options.only in (None, "choice"):
        choices(suite, options.seeds)


if __name__ == "__main__":
    main()
