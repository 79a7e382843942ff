"""A store in a process of its own, which loads MLflow and opens the database during the fitting.

That takes a quarter of a small run, and holds the GIL, so a thread would gain nothing.
"""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from typing import Any

from harness.core.garbage import collect_rarely
from harness.store.tracking.location import Location
from harness.store.tracking.store import Store, StoreError


class BackgroundStore:
    """It has the methods of ``Store``, and each returns only when its work is done."""

    def __init__(self, location: Location, experiment: str) -> None:
        self._process: Any = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
            start_new_session=True,  # Ctrl-C is for the command; this ends when its pipe closes.
        )
        self._send((location, experiment))

    def __getattr__(self, method: str) -> Callable[..., Any]:
        return partial(self._call, method)

    def close(self) -> None:
        self._process.communicate()

    def _call(self, method: str, *arguments: Any) -> Any:
        try:
            self._send((method, arguments))
            answer = pickle.load(self._process.stdout)
        except (EOFError, OSError):
            raise StoreError("The process that logs to MLflow ended early.") from None
        if isinstance(answer, StoreError):
            raise answer
        return answer

    def _send(self, message: object) -> None:
        pickle.dump(message, self._process.stdin)
        self._process.stdin.flush()


def _serve() -> None:
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # So that nothing a library prints is taken for an answer.
    collect_rarely()
    with suppress(EOFError, BrokenPipeError, pickle.UnpicklingError):  # The command has ended.
        location, experiment = pickle.load(sys.stdin.buffer)
        store = cache(partial(Store, location, create=True))
        with suppress(StoreError):  # The first call meets it again, and tells it.
            store().connect()
            store().experiment_id(experiment)
        while True:
            method, arguments = pickle.load(sys.stdin.buffer)
            try:
                answer = getattr(store(), method)(*arguments)
            except StoreError as error:
                answer = error
            pickle.dump(answer, answers)
            answers.flush()


if __name__ == "__main__":
    _serve()
