"""What tests share besides fixtures."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from sklearn.metrics import adjusted_rand_score

ROOT = Path(__file__).resolve().parents[1]
ALGORITHMS = sorted(file.stem for file in (ROOT / "conf/algorithm").glob("*.yaml"))
NO_RESAMPLES = {"n_resamples": 0}
# For tests of plumbing, where the statistics need not be precise nor the figures sharp.
QUICK = ("protocol.n_resamples=5", "protocol.gap_references=2", "figures.dpi=40")


@dataclass
class Finished:
    code: int
    out: str
    err: str


def command(*arguments, cwd, env=None):
    """Run `harness ...` as its own process."""
    done = subprocess.run(
        [sys.executable, "-m", "harness", *map(str, arguments)],
        cwd=cwd,
        env=os.environ | (env or {}),
        capture_output=True,
        text=True,
    )
    return Finished(done.returncode, done.stdout, done.stderr)


def read_result(folder):
    return json.loads((Path(folder) / "result.json").read_text(encoding="utf-8"))


def blobs(seed, n=120, n_features=3, k=3, apart=8.0):
    """Round groups whose centres are `apart` standard deviations from each other, and the truth."""
    rng = np.random.default_rng(seed)
    truth = np.arange(n) % k
    X = rng.normal(size=(n, n_features))
    X[:, 0] += apart * truth
    X[:, -1] += apart * (truth % 2)
    return X, truth


def same_partition(a, b):
    return adjusted_rand_score(a, b) == 1.0
