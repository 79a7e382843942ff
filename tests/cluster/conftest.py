"""Two SLURM nodes, and an MLflow server on PostgreSQL. `make test-cluster` runs these tests."""

import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

from tests.sweeps.support import mlflow_server, wait_until

NODES = ("n1", "n2")
SLURM_CONF = """
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthInfo=socket={folder}/munge.socket
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
KillWait=2
StateSaveLocation={folder}/state
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/%n.pid
SlurmdSpoolDir={folder}/spool-%n
NodeName=n1 NodeHostname=localhost NodeAddr=127.0.0.1 Port=17001 CPUs=1 RealMemory=8000
NodeName=n2 NodeHostname=localhost NodeAddr=127.0.0.1 Port=17002 CPUs=1 RealMemory=8000
PartitionName=main Nodes=n1,n2 Default=YES State=UP
"""


def output(*arguments):
    return subprocess.run(arguments, capture_output=True, text=True).stdout


@contextmanager
def daemon(log, *arguments, **options):
    with log.open("w") as file:
        process = subprocess.Popen(arguments, stdout=file, stderr=file, cwd=log.parent, **options)
    try:
        yield process
    finally:
        process.terminate()
        process.wait()


@pytest.fixture(scope="session")
def private_network():
    """Some of SLURM's ports cannot be bound to one address, so there must be no other."""
    if [name for _, name in socket.if_nameindex() if output("ip", "-o", "addr", "show", name)]:
        pytest.fail("Run these by `make test-cluster`, which gives them a network of their own.")
    socket.sethostname("localhost")
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    # With 127.0.0.1 alone, SLURM resolves no address.
    subprocess.run(["ip", "addr", "add", "127.0.0.2/8", "dev", "lo"], check=True)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)  # For PostgreSQL's user; and munge insists.
        yield Path(folder)


@pytest.fixture(scope="session")
def server(private_network):
    folder = private_network / "postgresql"
    folder.mkdir()
    shutil.chown(folder, "postgres")
    programs = max(Path("/usr/lib/postgresql").glob("*/bin"))
    data = ["-D", folder / "data"]
    initdb = [programs / "initdb", *data, "--auth=trust", "--no-sync", "--encoding=UTF8"]
    subprocess.run(initdb, user="postgres", cwd=folder, check=True, capture_output=True)
    postgres = [programs / "postgres", *data, "-h", "127.0.0.1", "-k", folder]
    with daemon(folder / "log", *postgres, user="postgres") as process:
        wait_until(lambda: "accepting" in output(programs / "pg_isready", "-h", folder), process)
        backend = "postgresql+pg8000://postgres@127.0.0.1/postgres"
        with mlflow_server(private_network, backend, 5000) as uri:
            yield uri


@pytest.fixture(scope="session")
def nodes(private_network):
    """Each node's slurmd, by name."""
    folder = private_network
    (folder / "slurm.conf").write_text(SLURM_CONF.format(folder=folder))
    (folder / "munge.key").write_bytes(os.urandom(128))
    (folder / "munge.key").chmod(0o600)
    files = {"key-file": "key", "socket": "socket", "pid-file": "pid", "seed-file": "seed"}
    options = [f"--{option}={folder}/munge.{suffix}" for option, suffix in files.items()]
    with ExitStack() as stack, pytest.MonkeyPatch.context() as patch:
        patch.setenv("SLURM_CONF", str(folder / "slurm.conf"))
        munge = stack.enter_context(daemon(folder / "munge.log", "munged", "-F", *options))
        wait_until((folder / "munge.socket").exists, munge)
        controller = stack.enter_context(daemon(folder / "slurmctld.log", "slurmctld", "-D"))
        daemons = {
            name: stack.enter_context(daemon(folder / f"{name}.log", "slurmd", "-D", "-N", name))
            for name in NODES
        }
        idle = ["sinfo", "--noheader", "--Node", "--format=%t"]
        wait_until(lambda: output(*idle).split() == ["idle"] * len(NODES), controller)
        yield daemons


@pytest.fixture
def cluster(nodes, server, workdir, monkeypatch, request):
    """The settings that send a sweep to the cluster, with an experiment for this test."""
    monkeypatch.setenv("MLFLOW_TRACKING_URI", server)
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    return ("hydra/launcher=slurm", f"experiment={request.node.name}")
