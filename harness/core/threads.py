"""Spread independent pieces of work over the cores. Kernels release the GIL."""

import os
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

Item = TypeVar("Item")
Answer = TypeVar("Answer")

WORKER = "harness-worker"


@cache
def _cores() -> int:
    from joblib import cpu_count  # It honours affinity and container limits.

    return cpu_count()


def thread_count() -> int:
    """All usable cores, or ``OMP_NUM_THREADS``, which parallel launchers set for their workers."""
    limit = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, min(int(limit), _cores())) if limit.isdigit() else _cores()


def parallel_map(function: Callable[[Item], Answer], items: Iterable[Item]) -> list[Answer]:
    """``list(map(function, items))`` on threads. A call from inside another runs serially."""
    items = list(items)
    workers = min(thread_count(), len(items))
    if workers <= 1 or threading.current_thread().name.startswith(WORKER):
        return [function(item) for item in items]
    pool = ThreadPoolExecutor(workers, thread_name_prefix=WORKER)
    try:
        return list(pool.map(function, items))
    finally:
        pool.shutdown(cancel_futures=True)  # Ctrl-C does not wait for the queue.
