"""Measure what docs/sweeps.md says about long sweeps. Needs Linux and two quiet cores.

python benchmarks/sweeps.py [kills] [thousand] [workers]
"""

import argparse
import mmap
import os
import platform
import re
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from tests.support import command
from tests.sweeps.support import CHEAP, audit, kill_and_finish, results, started

ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")
SMALL = (
    "dataset=crescents", "dataset.n=30", *CHEAP,
    "algorithm=hdbscan", "algorithm.min_cluster_size=5", "algorithm.min_samples=3",
)  # fmt: skip
# Tuned, with the default protocol and figures.
USUAL = ("dataset=icu", "algorithm=kmeans")
N_USUAL = 70


def kills(folder: Path, scale: float) -> None:
    """Two sweeps side by side share the kills: one serial, one with two workers."""

    def lane(name: str, n_kills: int, options: tuple[str, ...]) -> str:
        (folder / name).mkdir()
        n_runs = 3 * n_kills + 40
        statuses = kill_and_finish(folder / name, n_runs, n_kills, len(name), options)
        hits = sum(status != 0 for status in statuses)
        return f"{name}: {hits} of {n_kills} kills hit; all {n_runs} runs present exactly once"

    counts = [max(2, round(n * scale)) for n in (35, 15)]
    with ThreadPoolExecutor(2) as pool:
        print(*pool.map(lane, ["serial", "joblib"], counts, [(), ("-j2",)]), sep="\n")


def thousand(folder: Path, scale: float) -> None:
    """Memory and cost along a sweep of the cheapest runs, then its repeat and its leaderboard."""
    n = max(20, round(1000 * scale))
    arguments = ("-m", *SMALL, f"seed=range({n})")
    marks, places = [], [n // 20, *(n * fifth // 5 for fifth in range(1, 6))]
    begun = time.perf_counter()
    with started(*arguments, cwd=folder) as process:
        for place in places:
            while not re.search(rf"\[ *{place}/", (folder / "log").read_text()):
                assert process.poll() is None, (folder / "log").read_text()
                time.sleep(0.05)
            marks.append((place, time.perf_counter(), resident_megabytes(process.pid)))
        assert process.wait() == 0
    whole = time.perf_counter() - begun
    for (first, then, _), (last, now, memory) in pairwise(marks):
        cost = 1000 * (now - then) / (last - first)
        print(f"runs {first + 1:>4} to {last:>4}: {cost:4.0f} ms a run, {memory:.0f} MB")
    print(f"{n} runs: {whole:.1f} s")
    repeat(arguments, folder, whole)
    print(f"harness leaderboard: {timed('leaderboard', cwd=folder):.1f} s")
    audit(folder, n)


def workers(folder: Path, scale: float) -> None:
    """Whole commands on single-threaded runs, with start-up and a new store."""
    n = max(2, round(N_USUAL * scale))
    arguments = ("-m", *USUAL, f"seed=range({n})")
    seconds = []
    for count in ("1", "2"):
        (folder / count).mkdir()
        seconds.append(timed(*arguments, "-j", count, cwd=folder / count))
    one, two = seconds
    assert results(folder / "1") == results(folder / "2")
    print(f"{n} runs: one worker {one:.1f} s, two {two:.1f} s, {one / two:.2f} times as fast")
    repeat(arguments, folder / "1", one)


def repeat(arguments: tuple[str, ...], folder: Path, whole: float) -> None:
    seconds = timed(*arguments, cwd=folder)
    print(f"the repeat: {seconds:.1f} s, {seconds / whole:.1%} of the serial sweep")


def timed(*arguments: str, cwd: Path) -> float:
    begun = time.perf_counter()
    done = command(*arguments, cwd=cwd, env=ONE_THREAD)
    assert done.code == 0, done.err
    return time.perf_counter() - begun


def resident_megabytes(pid: int) -> float:
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * mmap.PAGESIZE / 1e6


def main() -> None:
    parts = {part.__name__: part for part in (kills, thousand, workers)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(parts)} (default: all)")
    parser.add_argument("--scale", type=float, default=1.0, help="0.1 for a tenth of each size")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(parts):
        parser.error(f"there is no part named {unknown.pop()}")
    os.environ.pop("MLFLOW_TRACKING_URI", None)
    print(f"{platform.machine()}, {os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}")
    with tempfile.TemporaryDirectory() as folder:
        for settings in (USUAL, SMALL):  # Compiles the kernels.
            timed(*settings, cwd=Path(folder))
        for name in options.parts or parts:
            print(f"== {name}", flush=True)
            Path(folder, name).mkdir()
            parts[name](Path(folder, name), options.scale)


if __name__ == "__main__":
    main()
