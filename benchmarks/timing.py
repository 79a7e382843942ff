"""Clocks and tables for the benchmarks."""

import os
import subprocess
import sys
import time
from dataclasses import dataclass

from harness.threads import thread_count


@dataclass(frozen=True)
class Cost:
    """Of a whole process. ``seconds`` follows the same clock as ``timed``."""

    seconds: float
    megabytes: float


def clock():
    """CPU time on one thread, which other load hardly disturbs; otherwise the wall clock."""
    return time.process_time() if thread_count() == 1 else time.perf_counter()


def timed(work, budget=1.5):
    """The best time of as many repeats as fit the budget, up to five, and the answer."""
    times = []
    while len(times) < 5 and sum(times) < budget:
        started = clock()
        answer = work()
        times.append(clock() - started)
    return min(times), answer


def process(*arguments, cwd, env=None, fails=False):
    """Run Python with these arguments."""
    started = time.perf_counter()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    command = [sys.executable, *map(str, arguments)]
    with subprocess.Popen(command, cwd=cwd, env=os.environ | (env or {}), **quiet) as child:
        errors = child.stderr.read()
        _, status, usage = os.wait4(child.pid, 0)
    if bool(status) != fails:
        raise SystemExit(errors.decode())
    wall = time.perf_counter() - started
    seconds = usage.ru_utime + usage.ru_stime if thread_count() == 1 else wall
    return Cost(seconds, usage.ru_maxrss / 1024)


def row(*cells):
    texts = (f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in cells)
    print(f"| {' | '.join(texts)} |", flush=True)


def heading(*names):
    print()
    row(*names)
    row(*["---"] * len(names))


def ratio(theirs, ours):
    return f"{theirs / ours:.{1 if theirs < 20 * ours else 0}f}×"
