import os
import pty
import subprocess
import sys

SCRIPT = """
import harness
from harness.cohorts.generated import icu
for algorithm in ("auto", "kmedians", "kmedoids", "fuzzy_cmeans", "mean_shift"):
    result = harness.evaluate(icu(n=150), algorithm, protocol={"n_resamples": 3})
    print(result.metrics, result.verdict.valley, result.assignments.to_dict("list"))
    print([trial.score for trial in result.clustering.search.trials])
"""


def test_freshly_compiled_and_cached_kernels_agree_to_the_last_bit(tmp_path):
    env = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    fresh, cached = (subprocess.check_output([sys.executable, "-c", SCRIPT], env=env) for _ in "12")
    assert list(tmp_path.rglob("*.nbi"))
    assert fresh == cached


def test_a_terminal_is_told_of_compiling_once(tmp_path):
    script = "import harness.algorithms as a; a.Agglomerative(linkage='single').fit([[0], [1]])"
    screen, terminal = pty.openpty()
    env = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    for _ in range(2):
        subprocess.run([sys.executable, "-c", script], env=env, stderr=terminal, check=True)
    assert os.read(screen, 1000).count(b"Compiling") == 1
