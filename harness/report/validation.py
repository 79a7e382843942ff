"""What ``harness assign`` writes: the new rows' clusters, and the two cohorts side by side."""

from collections.abc import Iterator
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from harness.analysis.assignment.new_rows import Assigned
from harness.analysis.assignment.separation import DRAWS, LEAST_P
from harness.analysis.outcomes.compare import labelled
from harness.analysis.outcomes.records import WITHHELD, outcome_records, plain_rows
from harness.analysis.profiles.disclosure import LEAST_ROWS, decimals_for
from harness.core.job import Figures
from harness.core.labels import cluster_sizes
from harness.core.text import counted
from harness.report import outcomes
from harness.report.methods import WORKS
from harness.report.pages import data_uri, fill
from harness.report.palette import SHOWN, colour
from harness.report.wording import fixed, joined, percent, simulated_p
from harness.store.folder import RECORD, RESULTS, RunFolder, folder_words
from harness.store.formats import FORMAT_VERSION, csv_text, json_text
from harness.store.identity import digest

PROFILE_ROWS = 40
CLUSTERS_ACROSS = 4
DOUBTS = {
    "none": "The training run found no evidence of clusters.",
    "inconclusive": "The training run's verdict was inconclusive.",
}


def statements(assigned: Assigned) -> Iterator[str]:
    """What became of the rows, whether the clusters replicate, and how their outcomes differ."""
    counts = assigned.table.groupby(["status", "reason"], observed=True).size()
    told = (f"{n:,} {status}{f' ({why})' * bool(why)}" for (status, why), n in counts.items())
    yield f"{counted(len(assigned.labels), 'row')}: {', '.join(told)}."
    replication, verdict = assigned.replication, assigned.trained.verdict
    yield from filter(None, [replication and replication.summary, assigned.note])
    if replication and verdict in DOUBTS:
        yield DOUBTS[verdict]
    new = labelled(assigned.outcomes, assigned.label)
    yield from outcomes.sentences(new, _noun(assigned))
    yield from _directions(assigned)


def _directions(assigned: Assigned) -> Iterator[str]:
    """A difference in both cohorts confirms nothing unless it points the same way."""
    before, same, opposite = outcome_records(assigned.trained.outcomes), 0, []
    for name, now in outcome_records(assigned.outcomes).items():
        then = before.get(name, {})
        if "measure" not in now or any(now[key] != then.get(key) for key in ("measure", "level")):
            continue
        model = "adjusted" if "adjusted" in now and "adjusted" in then else "crude"
        neutral = float(now["measure"] != "mean difference")
        for cluster in (cluster for cluster in now[model] if cluster in then[model]):
            ratios = [record[model][cluster]["ratio"] for record in (then, now)]
            if None in ratios:
                continue
            if (ratios[0] > neutral) == (ratios[1] > neutral):
                same += 1
            else:
                opposite.append(f"{assigned.label(name)} in {_noun(assigned)} {cluster}")
    if same or opposite:
        yield (
            f"Of the estimates against {_noun(assigned)} 0, the two cohorts agree in direction on "
            f"{same} of {same + len(opposite)}"
            + (f"; they disagree on {joined(opposite, 5)}." if opposite else ".")
        )


def _noun(assigned: Assigned) -> str:
    """Strata become clusters once a second cohort shows each to be separate."""
    replication, trained = assigned.replication, assigned.trained
    separate = replication is not None and replication.n_replicating == len(trained.sizes)
    return "stratum" if trained.strata and not separate else "cluster"


def save(assigned: Assigned, path: Path | None, figures: Figures) -> Path:
    """Without a path, in a folder under results/ that is named after the content."""
    replication, trained = assigned.replication, assigned.trained
    tables = outcomes.tables(assigned.outcomes, shared=False)
    record: dict[str, Any] = {
        "format_version": FORMAT_VERSION,
        "n_rows": len(assigned.labels),
        "status": assigned.table["status"].value_counts().to_dict(),
        "clusters": [{"number": c, "size": size} for c, size in enumerate(_sizes(assigned))],
        "flags": list(map(asdict, assigned.flags)),
        "replication": None,
        "outcomes": outcome_records(assigned.outcomes),
        "training": {
            "n_rows_used": trained.n_rows,
            "sizes": trained.sizes,
            "outcomes": outcome_records(trained.outcomes),
        },
    }
    if replication:
        tables |= {"replication": replication.clusters, "profiles": replication.profiles}
        record["replication"] = {
            "ari": replication.ari,
            "p_value": replication.p_value,
            "summary": replication.summary,
            "clusters": plain_rows(replication.clusters),
        }
    texts = {"assignments.csv": csv_text(assigned.table)}
    texts |= {f"tables/{name}.csv": csv_text(table) for name, table in tables.items()}
    identity = digest([texts, json_text(record)])
    files = {name: text.encode() for name, text in texts.items()} | _page(assigned, figures)
    files[RECORD] = json_text(record | {"files": list(files)}).encode()
    path = path or RESULTS / f"{folder_words(assigned.name)}-assigned-{identity[:10]}"
    folder = RunFolder(path, identity)
    with folder.claimed():
        folder.write(files, replace=False)
    return path


def _sizes(assigned: Assigned) -> list[int]:
    sizes = cluster_sizes(assigned.labels)
    return np.pad(sizes, (0, len(assigned.trained.sizes) - len(sizes))).tolist()


def _page(assigned: Assigned, figures: Figures) -> dict[str, bytes]:
    trained, replication = assigned.trained, assigned.replication
    cohorts = {
        "Training": labelled(trained.outcomes, assigned.label),
        "Validation": labelled(assigned.outcomes, assigned.label),
    }
    noun = _noun(assigned)
    images = _images(cohorts, noun, figures) if assigned.outcomes else {}
    names = trained.names or [""] * len(trained.sizes)
    groups = {
        str(c): {"label": str(c), "name": name, "colour": colour(c)}
        for c, name in enumerate(names[:SHOWN])
    }
    cited: dict[str, str] = {}

    def cite(key: str) -> str:
        cited[key] = WORKS[key]["entry"]
        return f"({WORKS[key]['cited']})"

    sizes, sources = _sizes(assigned), {name: data_uri(image) for name, image in images.items()}
    page = fill(
        "validation.html",
        title=f"A second cohort: {assigned.name}",
        assigned=assigned,
        statements=list(statements(assigned)),
        groups=groups,
        noun=noun,
        nouns=outcomes.PLURALS[noun],
        sizes=sizes,
        judged=plain_rows(replication.clusters) if replication else [],
        separation=lambda p_value: simulated_p(p_value, p_value <= LEAST_P),
        draws=DRAWS,
        profiles=list(_profiles(assigned, sizes)),
        outcomes=outcomes.section(cohorts, groups, sources, noun),
        methods=" ".join(outcomes.methods(cohorts["Validation"], cite, noun)),
        references=sorted(cited.values()),
    )
    plots = {f"plots/{name}.{figures.format}": image for name, image in images.items()}
    return plots | {"report.html": page.encode()}


def _images(cohorts: dict[str, outcomes.Outcomes], noun: str, figures: Figures) -> dict[str, bytes]:
    from harness.report.figures import outcomes as drawings  # Matplotlib is slow to import.
    from harness.report.figures.style import render

    return {
        name: render(partial(draw, *data), figures)
        for name, (draw, *data) in drawings.figures(cohorts, noun, {}).items()
    }


def _profiles(assigned: Assigned, sizes: list[int]) -> Iterator[pd.DataFrame]:
    """Text of variables × (cluster, cohort), for a few clusters at a time."""
    if assigned.replication is None:
        return
    trained, k = assigned.trained, len(sizes)
    before = pd.DataFrame(trained.profiles, dtype=float)
    now = assigned.replication.profiles.pivot(index="cluster", columns="feature", values="mean_now")
    titles = {name: assigned.label(name) for name in before if name in trained.kinds}
    for name, levels in trained.examples.categories.items():
        # Of two levels one says it all, and a rare one is close to its rows' own values.
        for level in levels[len(levels) == 2 :]:
            if before.loc[k, f"{name}: {level}"] * trained.n_rows >= LEAST_ROWS:
                titles[f"{name}: {level}"] = f"{assigned.label(name)} = {level}"
    reach = ((before.iloc[:k] - before.iloc[k]).abs().max() / before.iloc[k + 1])[list(titles)]
    shown = reach.index.intersection(reach.fillna(0).nlargest(PROFILE_ROWS).index, sort=False)

    def text(name: str, mean: float, n: int) -> str:
        if 0 < n < LEAST_ROWS:
            return WITHHELD
        if name not in trained.kinds:
            return percent(mean)
        scale = min(abs(mean), 3 * before.loc[k + 1, name]) if mean == mean else 1
        return fixed(mean, int(decimals_for(np.array(scale / 3))))

    cohorts = ("Training", before, trained.sizes), ("Validation", now, sizes)
    for start in range(0, min(k, SHOWN), CLUSTERS_ACROSS):
        cells = {
            (str(c), title): [text(name, means.loc[c, name], counts[c]) for name in shown]
            for c in range(start, min(start + CLUSTERS_ACROSS, k, SHOWN))
            for title, means, counts in cohorts
        }
        yield pd.DataFrame(cells, [titles[name] for name in shown])
