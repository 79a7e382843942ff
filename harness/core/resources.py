"""Where the packaged ``conf/`` and ``datasets/`` folders are."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel holds them inside the package; a checkout has them beside it.
_ROOT = _PACKAGE / "_data" if (_PACKAGE / "_data").is_dir() else _PACKAGE.parent

CONF = _ROOT / "conf"
DATASETS = _ROOT / "datasets"
