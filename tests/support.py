"""What tests share besides fixtures."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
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
