"""Keep what this release stores, for later releases to open: python tests/formats/make_fixture.py

Run it once for each format version. An archive that is made again proves nothing.
"""

import os
import sqlite3
import subprocess
import sys
import tarfile
import tempfile
from contextlib import closing
from pathlib import Path

from harness.cohorts.generated import phenotypes
from harness.store.formats import FORMAT_VERSION
from harness.store.tracking.database import relocate

SWEEP = (
    "-m", "dataset=table", "dataset.path=cohort.csv", "dataset.truth=group",
    "algorithm=kmeans,dbscan", "protocol.n_resamples=10", "protocol.gap_references=2",
    "figures.dpi=30",
)  # fmt: skip


def fill(folder: Path) -> None:
    cohort = phenotypes(90)
    cohort.features.round(2).assign(group=cohort.truth).to_csv(folder / "cohort.csv", index=False)
    env = {name: value for name, value in os.environ.items() if name != "MLFLOW_TRACKING_URI"}
    subprocess.run([sys.executable, "-m", "harness", *SWEEP], cwd=folder, env=env, check=True)
    relocate(folder / "mlruns/mlflow.db", Path("/elsewhere/mlflow-artifacts"))
    with closing(sqlite3.connect(folder / "mlruns/mlflow.db")) as connection:
        connection.execute("VACUUM")  # Free pages still hold the real path.


def anonymous(member: tarfile.TarInfo) -> tarfile.TarInfo:
    member.uid = member.gid = member.mtime = 0
    member.uname = member.gname = ""
    return member


def main() -> None:
    target = Path(__file__).with_name(f"version_{FORMAT_VERSION}.tar.xz")
    if target.exists():
        sys.exit(f"{target} exists, and must stay as it was made.")
    with tempfile.TemporaryDirectory() as name:
        fill(folder := Path(name))
        files = sorted(file for file in folder.rglob("*") if file.is_file())
        for path in (name, sys.prefix, str(Path(__file__).resolve().parents[2])):
            assert not [file for file in files if path.encode() in file.read_bytes()], path
        with tarfile.open(target, "w:xz") as archive:
            for file in files:
                archive.add(file, file.relative_to(folder), filter=anonymous)


if __name__ == "__main__":
    main()
