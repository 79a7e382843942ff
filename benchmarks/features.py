"""Each feature through the command line and through Python, from small tables to a million rows."""

import json
import tempfile
from functools import partial
from itertools import product
from pathlib import Path
from statistics import fmean

import numpy as np
import pandas as pd

import harness
from benchmarks import plain_sweep
from benchmarks.timing import heading, process, ratio, row, timed
from harness.cohorts.tables import load_table
from harness.config.methods import packaged_names
from harness.core.protocol import Preparation
from harness.core.threads import thread_count
from harness.preparation import prepare
from harness.store.tracking.direct import transaction
from harness.store.tracking.location import DEFAULT_DATABASE
from harness.store.tracking.runs import RUN

HARNESS = ("-m", "harness")
ROOT = {"PYTHONPATH": str(Path(__file__).resolve().parents[1])}


def table(n, n_features):
    """Three groups that touch, and a fourth of 0.5% of the rows, in column `group`."""
    rng = np.random.default_rng(n_features)
    group = rng.choice(4, n, p=[0.45, 0.33, 0.215, 0.005])
    centres = rng.normal(size=(4, n_features))
    lengths = np.array([[4], [4], [4], [8]]) * max(1, (n_features / 50) ** 0.25)
    centres *= lengths / np.linalg.norm(centres, axis=1, keepdims=True)
    X = (rng.normal(size=(n, n_features)) + centres[group]).round(3)
    return pd.DataFrame(X).add_prefix("m").assign(group=group)


def mixed_table(n, n_features):
    """The same groups, with three columns skewed, two as categories and gaps in three."""
    frame, rng = table(n, n_features), np.random.default_rng(0)
    frame[["m0", "m1", "m2"]] = np.exp(frame[["m0", "m1", "m2"]] / 2).round(3)
    frame["m3"] = np.where(frame["m3"] > frame["m3"].median(), "yes", "no")
    frame["m4"] = pd.qcut(frame["m4"], 3, ["north", "east", "west"]).astype(str)
    for name in ("m0", "m3", "m5"):
        frame[name] = frame[name].mask(rng.random(n) < 0.1)
    return frame


def _on(file, *settings):
    return (*HARNESS, "dataset=table", f"dataset.path={file}", "dataset.truth=group", *settings)


def start_up():
    heading("Command", "Seconds")
    with tempfile.TemporaryDirectory() as folder:
        cache = {"NUMBA_CACHE_DIR": f"{folder}/cache"}
        for name, arguments in {
            "`harness --help`": ["--help"],
            "A mistyped algorithm": ["algorithm=kmean"],
            "`harness`, first ever: compiles, and creates the store": [],
            "`harness`, afterwards": ["seed=1"],
            "`harness`, already finished": ["seed=1"],
        }.items():
            fails = "mistyped" in name
            row(name, process(*HARNESS, *arguments, cwd=folder, env=cache, fails=fails).seconds)
        table(450, 6).to_csv(Path(folder, "table.csv"), index=False)
        imports = "import pandas, numba, sklearn.cluster, matplotlib.pyplot, mlflow"
        runs = (_on("table.csv", f"seed={seed}") for seed in range(4))
        warm = min(process(*arguments, cwd=folder, env=cache).seconds for arguments in runs)
        bare = min(process("-c", imports, cwd=folder).seconds for _ in range(3))
        row("A warm run on 450 × 6", warm)
        row("Only importing pandas, Numba, scikit-learn, pyplot and MLflow", bare)


def breadth():
    shapes = [(300, 5), (20_000, 11), (1_000, 100), (200, 5_000)]
    for name, width in product(packaged_names(), (3, 70)):  # Compiles.
        harness.evaluate(table(100, width), name, truth="group", protocol={"n_resamples": 2})
    columns = []
    for shape in shapes:
        with tempfile.TemporaryDirectory() as folder:
            columns.append(_features(table(*shape), Path(folder)))
    heading("Seconds", *(f"{n:,} × {d:,}" for n, d in shapes))
    for name in columns[0]:
        row(name, *(column[name] for column in columns))


def _features(frame, folder):
    frame.to_csv(file := folder / "table.csv", index=False)
    seconds = {}

    def python(name, work):
        seconds[name], answer = timed(work, budget=0.3)
        return answer

    cohort = python("Reading", lambda: load_table(file, truth="group"))
    python("Preparation", lambda: prepare(cohort.features, Preparation()))
    python("`assess`", lambda: harness.assess(cohort))
    python("`select`", lambda: harness.select(cohort))
    result = python("`evaluate`, auto", lambda: harness.evaluate(cohort))
    for name in (name for name in packaged_names() if name != "auto"):
        python(f"`evaluate`, {name}", lambda name=name: harness.evaluate(cohort, name))
    python("`assign`", lambda: harness.assign(result, frame))
    for name, arguments in {
        "`harness`, auto, with advisers and report": _on(file, "output=out"),
        "`harness assign`": (*HARNESS, "assign", "out", file),
        "`harness report`": (*HARNESS, "report"),
    }.items():
        seconds[name] = process(*arguments, cwd=folder).seconds
    return seconds


def leaderboard():
    """Five real runs, each copied under 999 more seeds."""
    heading("On 5,000 runs", "Seconds")
    with tempfile.TemporaryDirectory() as folder:
        process(*HARNESS, "-m", "algorithm=kmeans,dbscan,gmm,hdbscan,spectral", cwd=folder)
        with transaction(Path(folder, DEFAULT_DATABASE)) as store:
            real = [
                id_ for (id_,) in store.execute("SELECT run_uuid FROM params WHERE key = 'seed'")
            ]
            for name in ("runs", "tags", "params", "latest_metrics"):
                rows = pd.read_sql(f"SELECT * FROM {name}", store)
                rows = rows[rows["run_uuid"].isin(real)]
                copies = rows.merge(pd.DataFrame({"seed": map(str, range(1, 1000))}), "cross")
                seeds = copies.pop("seed")
                copies["run_uuid"] = copies["run_uuid"].str[:28] + "x" + seeds
                if name in ("tags", "params"):
                    copies.loc[copies["key"] == "seed", "value"] = seeds
                    copies.loc[copies["key"] == RUN, "value"] = copies["run_uuid"]
                copies.to_sql(name, store, if_exists="append", index=False)
        row("`harness leaderboard`", process(*HARNESS, "leaderboard", cwd=folder).seconds)
        row("`harness report`", process(*HARNESS, "report", cwd=folder).seconds)


def scale():
    heading("`harness` on rows × 11", "Seconds", "Peak MB", "ARI", "Smallest cluster")
    with tempfile.TemporaryDirectory() as folder:
        process(*HARNESS, cwd=folder)
        for n, algorithm, make in (
            (10**5, "auto", table),
            (10**6, "auto", table),
            (10**6, "auto", mixed_table),
            (10**6, "kmeans", table),
            (10**6, "gmm", table),
        ):
            if not (file := Path(folder, f"{make.__name__}{n}.csv")).exists():
                make(n, 11).to_csv(file, index=False)
            out = Path(folder, f"{algorithm}-{file.stem}")
            cost = process(*_on(file, f"algorithm={algorithm}", f"output={out}"), cwd=folder)
            result = json.loads((out / "result.json").read_text())
            smallest = f"{result['clusters'][-1]['size'] / n:.2%}"
            megabytes = round(cost.megabytes)
            name = f"{n:,}, {algorithm}" + ", mixed" * (make is mixed_table)
            row(name, cost.seconds, megabytes, result["metrics"]["ari"], smallest)


def long_dbscan():
    """Three groups, so that every eps but the widest has clusters to resample."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(90_000, 9)) + 3 * rng.normal(size=(3, 9))[rng.integers(3, size=90_000)]
    harness.evaluate(X[:3100], "dbscan", eps=1, min_samples=10, protocol={"n_resamples": 2})
    heading("DBSCAN on 90,000 × 9, `eps`", "Clusters", "One fit, s", "`evaluate`, s")
    standard = (X - X.mean(axis=0)) / X.std(axis=0, ddof=1)
    for eps in (0.7, 1.5, 5):
        alone = timed(partial(harness.algorithms.DBSCAN(eps, min_samples=10).fit, standard), 0.1)[0]
        whole, result = timed(partial(harness.evaluate, X, "dbscan", eps=eps, min_samples=10))
        row(eps, result.metrics["n_clusters"], alone, whole)


def reading():
    heading("Table", "Ours, s", "pandas, s", "Ours over pandas")
    numbers = table(10**6, 11)
    mixed = numbers.assign(
        patient_id=[f"{i:08d}" for i in range(10**6)],
        site=np.array(["Ålesund", "Bergen", "Oslo"])[numbers.index % 3],
        crp=(numbers["m0"].abs() * 10).round(1).astype(str).mask(numbers["m1"] > 2, "<0.5"),
    )
    european = {"sep": ";", "decimal": ",", "encoding": "cp1252"}
    cases = {
        "A million rows of 12 numbers": (numbers, {}),
        "with ids, categories and detection limits": (mixed, {}),
        "with ids and categories, as European Excel saves": (mixed.drop(columns="crp"), european),
        "200 × 5,000": (table(200, 5_000), {}),
    }
    with tempfile.TemporaryDirectory() as folder:
        for name, (frame, options) in cases.items():
            frame.to_csv(file := Path(folder, "table.csv"), index=False, **options)
            ours = timed(lambda file=file: load_table(file), 5)[0]
            theirs = timed(lambda file=file, options=options: pd.read_csv(file, **options), 5)[0]
            row(name, ours, theirs, ratio(ours, theirs))


def sweep():
    """`make demo` against benchmarks/plain_sweep.py, each as a whole process on a new store."""
    demo = (
        "-m",
        f"dataset={','.join(plain_sweep.DATASETS)}",
        f"algorithm={','.join(plain_sweep.FITS)}",
    )
    with tempfile.TemporaryDirectory() as warm_up, tempfile.TemporaryDirectory() as folder:
        theirs = process("-m", "benchmarks.plain_sweep", cwd=folder, env=ROOT)
        plain = json.loads(Path(folder, "plain.json").read_text())
        process(
            *HARNESS, *demo, "dataset.n=100", "protocol.n_resamples=3", cwd=warm_up
        )  # Compiles.
        ours = process(*HARNESS, *demo, cwd=folder)
        own = [json.loads(file.read_text()) for file in Path(folder).glob("results/*/result.json")]
    with tempfile.TemporaryDirectory() as folder:
        # Each worker would take OMP_NUM_THREADS for itself.
        halved = {"OMP_NUM_THREADS": str(thread_count() // 2)}
        two = thread_count() > 1 and process(*HARNESS, *demo, "-j2", cwd=folder, env=halved)
    heading("Demo sweep", "Ours, s", "Plain, s", "Ratio", "Mean ARI, ours", "Mean ARI, plain")
    lighter = theirs.seconds - sum(run["baseline"] for run in plain)
    for name, (own_seconds, other) in {
        "Whole process": (ours.seconds, theirs.seconds),
        "The same, if only the script skips the null baselines": (ours.seconds, lighter),
        **({"Whole process, `-j 2`": (two.seconds, theirs.seconds)} if two else {}),
    }.items():
        row(name, own_seconds, other, ratio(other, own_seconds), "", "")
    for name in plain_sweep.FITS:
        a, b = ([run for run in runs if run["algorithm"] == name] for runs in (own, plain))
        spent = sum(run["seconds"][step] for run in a for step in ("fit", "stability", "scores"))
        other = sum(run["seconds"] for run in b)
        own_ari = fmean(run["metrics"]["ari"] for run in a if "ari" in run["metrics"])
        other_ari = fmean(run["ari"] for run in b if run["ari"] is not None)
        row(name, spent, other, ratio(other, spent), own_ari, other_ari)
