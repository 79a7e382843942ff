"""Clocks and tables for the benchmarks."""

import os
import subprocess
import sys
import time
from dataclasses import dataclass

from harness.core.threads import thread_count

# A small process in between, since a child starts with its parent's peak memory as its own.
METER = """
import resource, subprocess, sys, time
started = time.perf_counter()
status = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(status, time.perf_counter() - started, used.ru_utime + used.ru_stime, used.ru_maxrss)
"""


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
    command = [sys.executable, "-c", METER, sys.executable, *map(str, arguments)]
    done = subprocess.run(command, cwd=cwd, env=os.environ | (env or {}), capture_output=True)
    status, wall, cpu, kilobytes = map(float, done.stdout.split())
    if bool(status) != fails:
        raise SystemExit(done.stderr.decode())
    return Cost(cpu if thread_count() == 1 else wall, kilobytes / 1024)


def row(*cells):
    texts = (f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in cells)
    print(f"| {' | '.join(texts)} |", flush=True)


def heading(*names):
    print()
    row(*names)
    row(*["---"] * len(names))


def ratio(theirs, ours):
    return f"{theirs / ours:.{1 if theirs < 20 * ours else 0}f}×"
