"""Plug-ins that go wrong on request."""

import os
import signal
import time
from dataclasses import replace
from pathlib import Path

from sklearn.base import BaseEstimator, ClusterMixin

from harness.cohorts.generated import phenotypes


class Fated(ClusterMixin, BaseEstimator):
    """Halves the rows. The file `fit-FATE` tells where it ran; `mended` ends all trouble."""

    def __init__(self, fate="ok"):
        self.fate = fate

    def fit(self, X, y=None):
        names = ("OMP_NUM_THREADS", "SLURMD_NODENAME", "SRUN_CPUS_PER_TASK")
        place = [str(os.getpid()), *(os.environ.get(name, "-") for name in names)]
        Path(f".fit-{os.getpid()}").write_text(" ".join(place))
        Path(f".fit-{os.getpid()}").replace(f"fit-{self.fate}")
        while self.fate == "wait" and not Path("mended").exists():
            time.sleep(0.05)
        if self.fate == "die" and not Path("mended").exists():
            os.kill(os.getpid(), signal.SIGKILL)
        if self.fate == "raise" and not Path("mended").exists():
            raise RuntimeError("as requested")
        self.labels_ = (X[:, 0] > 0).astype(int)
        return self


def shifted(seed):
    cohort = phenotypes(60, seed)
    return replace(cohort, features=cohort.features + float(Path("shift").read_text()))
