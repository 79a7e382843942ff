"""The HCV data: downloaded once, checked and cached. ``datasets/hcv.toml`` is its source card."""

import hashlib
import os
import tomllib
from pathlib import Path
from typing import Any

import pooch

from harness.cohorts.tables import load_table
from harness.core.cohort import Cohort
from harness.core.errors import HarnessError
from harness.core.resources import DATASETS

CARD = tomllib.loads((DATASETS / "hcv.toml").read_text(encoding="utf-8"))
TIMEOUT_SECONDS = 20


def hcv(path: str | None = None, url: str | None = None, **roles: Any) -> Cohort:
    """``path`` is a local copy, or the folder that holds one; ``url`` is a mirror."""
    if path is None:
        file = fetch(url or CARD["url"], CARD["sha256"], CARD["file"])
    else:
        file = Path(str(path)).expanduser()
        file = file / CARD["file"] if file.is_dir() else file
        if not file.is_file():
            raise HarnessError(f"There is no file at dataset.path: {file}")
        _verify(file, CARD["sha256"])
    return load_table(file, name="hcv", **roles)


def fetch(url: str, sha256: str, name: str) -> Path:
    """The file ``name`` in the data folder, downloaded if it is not there."""
    folder = Path(os.environ.get("HARNESS_DATA") or pooch.os_cache("cluster-harness")).expanduser()
    if (folder / name).is_file():
        # pooch would replace a file that differs, and it may be the user's own.
        return _verify(folder / name, sha256)
    offline = (
        f"To work offline, put {name} in a folder and set HARNESS_DATA to that folder, "
        "or give dataset.path=FILE."
    )
    pooch.get_logger().setLevel("WARNING")
    downloader = pooch.HTTPDownloader(timeout=TIMEOUT_SECONDS)
    try:
        return Path(pooch.retrieve(url, f"sha256:{sha256}", name, folder, downloader=downloader))
    except OSError as error:
        if error.errno is not None or type(error) is PermissionError:
            cause = f"{folder} cannot be written to"
        elif (response := getattr(error, "response", None)) is not None:
            cause = f"the server answered {response.status_code}"
        else:
            cause = "there is no network connection to it"
        raise HarnessError(f"Could not download {url}: {cause}. {offline}") from None
    except ValueError:
        raise HarnessError(
            f"The download from {url} has the wrong SHA-256 checksum and was discarded. {offline}"
        ) from None


def _verify(file: Path, sha256: str) -> Path:
    if hashlib.sha256(file.read_bytes()).hexdigest() != sha256:
        raise HarnessError(
            f"{file} is not the published file: its SHA-256 checksum differs (converting line ends "
            "is enough for that). Download it again, or read your version with dataset=table."
        )
    return file
