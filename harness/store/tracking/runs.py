"""A run as it is read back from the store, and the tags that organise runs."""

from collections.abc import Mapping
from dataclasses import dataclass

# Digests; see `Identity`.
RUN = "harness.run"
SOURCE = "harness.source"
CODE = "harness.code"
PLUGIN = "harness.plugin"
# The runs of one leaderboard share the first; the seeds of one of its rows share the second.
BOARD = "harness.board"
ROW = "harness.row"
# When a command last asked for this run, whether it was then computed or skipped.
ASKED = "harness.asked"
FORMAT = "harness.format_version"


@dataclass(frozen=True, eq=False)
class StoredRun:
    run_id: str
    experiment_id: str
    status: str
    tags: Mapping[str, str]
    params: Mapping[str, str]
    metrics: Mapping[str, float]

    @property
    def finished(self) -> bool:
        return self.status == "FINISHED"

    @property
    def asked(self) -> float:
        return float(self.tags[ASKED])

    @property
    def flags(self) -> list[str]:
        return [code for code in self.tags.get("flags", "").split(",") if code]
