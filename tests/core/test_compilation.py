import os
import pty
import shutil
import subprocess
import sys

import numpy as np

from tests.support import ROOT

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


def test_the_cache_notices_a_change_in_what_a_kernel_calls(tmp_path):
    """As after an upgrade that leaves the kernel's own file as it was."""
    shutil.copytree(ROOT / "harness", tmp_path / "harness", ignore=lambda *_: ["__pycache__"])
    script = (
        "import numpy as np; from harness.geometry.kernels import distances, tiles; "
        "X = np.array([[0.0], [3.0]]); print(distances.pairs(X, tiles.tiled(X), True, np.zeros(1)))"
    )

    def distance():
        return subprocess.check_output([sys.executable, "-Bc", script], cwd=tmp_path, text=True)

    assert distance() == "[3.]\n"
    helper = tmp_path / "harness/geometry/kernels/tiles.py"
    helper.write_text(helper.read_text().replace("return even + odd", "return even + odd + 1"))
    assert distance() == "[4.]\n"


def test_lanes_have_their_bounds_checked_on_request(tmp_path):
    script = (
        "import numba, numpy as np; from harness.geometry.kernels.lanes import load, total; "
        "add = numba.njit(lambda values: total(load(values, (0,)))); "
        "print(add(np.ones(16)), flush=True); add(np.ones(15))"
    )
    env = os.environ | {"NUMBA_BOUNDSCHECK": "1"}
    done = subprocess.run([sys.executable, "-c", script], env=env, capture_output=True, text=True)
    assert done.stdout == "16.0\n" and "IndexError" in done.stderr


def test_tied_rows_get_one_answer_with_and_without_numpys_vector_instructions():
    """Its default sort orders ties by instruction set."""
    script = (
        "import harness; from harness.cohorts.generated import crescents; "
        "X = crescents().features.round(1); "
        "names, protocol = ('hdbscan', 'auto'), {'n_resamples': 5}; "
        "runs = [harness.evaluate(X, name, protocol=protocol) for name in names]; "
        "print([(run.labels.tolist(), round(run.metrics['stability'], 9)) for run in runs])"
    )
    found = np.show_config("dicts")["SIMD Extensions"].get("found", [])
    with_all, with_none = (
        subprocess.check_output(
            [sys.executable, "-c", script], env=os.environ | {"NPY_DISABLE_CPU_FEATURES": disabled}
        )
        for disabled in ("", " ".join(found))
    )
    assert with_all == with_none
