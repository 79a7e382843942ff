"""Start MLflow's web interface on loopback, on the right store."""

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from http.client import HTTPConnection

from harness.core.errors import HarnessError
from harness.store.tracking.location import Location
from harness.store.tracking.store import Store, StoreError
from harness.store.tracking.views import runs_page

HOST = "127.0.0.1"
USUAL_PORT = 5000
START_SECONDS = 120


def serve(location: Location, experiment: str | None, port: int | None) -> int:
    """Print the link to the runs table, and serve until interrupted."""
    store = Store(location)
    store.connect()  # The server would migrate a store that this refuses.
    experiment_id = store.chosen_experiments(experiment)[0]
    with suppress(StoreError):  # A colleague's store may be read-only.
        store.present(experiment_id)
    page = f"/{runs_page(experiment_id)}"
    if location.web_address:
        print(f"The runs are on a server: {location.web_address}{page}")
        return 0
    port = _free_port(port)
    # The URI goes by the environment, where other users cannot read a password in it.
    environment = os.environ | {
        "MLFLOW_BACKEND_STORE_URI": location.uri,
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",  # Else 16 processes and 3 GB.
        "PYTHONWARNINGS": "ignore",  # They concern MLflow's authors, and would bury the link.
    }
    options = ["--host", HOST, "--port", str(port), "--workers", "1", "--no-serve-artifacts"]
    options += ["--default-artifact-root", str(location.artifacts or "mlruns")]
    options += ["--uvicorn-opts", "--log-level warning"]
    server = subprocess.Popen([sys.executable, "-m", "mlflow", "server", *options], env=environment)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        _wait_for(server, port)
        print(f"MLflow is at http://{HOST}:{port}{page}\nPress Ctrl-C to stop it.", flush=True)
        return server.wait()
    except KeyboardInterrupt:
        return 0
    finally:
        server.terminate()
        server.wait()


def _free_port(wanted: int | None) -> int:
    if wanted is not None and not 0 <= wanted < 65536:
        raise HarnessError(f"--port must be from 0 to 65535, not {wanted}.")
    for port in (USUAL_PORT, 0) if wanted is None else (wanted,):
        with suppress(OSError), socket.create_server((HOST, port)) as probe:
            return probe.getsockname()[1]
    raise HarnessError(f"Port {wanted} is in use or not allowed; choose another with --port.")


def _wait_for(server: subprocess.Popen[bytes], port: int) -> None:
    deadline = time.monotonic() + START_SECONDS
    while server.poll() is None and time.monotonic() < deadline:
        with suppress(OSError):
            connection = HTTPConnection(HOST, port, timeout=5)
            connection.request("GET", "/health")
            if connection.getresponse().status == 200:
                return
        time.sleep(0.2)
    raise HarnessError("MLflow's server did not start; its own messages are above.")
