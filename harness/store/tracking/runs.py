"""A run as it is read back from the store, and the tags that organise runs."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

# Digests; see `Identity`.
RUN = "harness.run"
SOURCE = "harness.source"
CODE = "harness.code"
PLUGIN = "harness.plugin"
# The runs of one leaderboard share the first; the seeds of one of its rows share the second.
BOARD = "harness.board"
ROW = "harness.row"
# When a command last asked for this run, whether it was then computed or skipped.
REQUESTED_AT = "harness.asked"
FORMAT = "harness.format_version"
# JSON of each cluster's scores. As metrics, they would bury the main scores when runs are compared.
CLUSTERS = "harness.clusters"
# From the verdict, for the captions of boards.
DETECTABLE_GAP = "harness.detectable_gap"
P_AT_FLOOR = "harness.p_at_floor"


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
    def requested_at(self) -> float:
        return float(self.tags[REQUESTED_AT])

    @cached_property
    def all_metrics(self) -> dict[str, float]:
        """With each cluster's own, under names such as ``cluster_1/stability``."""
        clusters = json.loads(self.tags.get(CLUSTERS, "[]"))
        return {
            **self.metrics,
            **{f"cluster_{i}/{k}": v for i, own in enumerate(clusters) for k, v in own.items()},
        }

    @property
    def tuned_on(self) -> str:
        """The objective of the run's search; empty if nothing was tuned."""
        return self.params.get("algorithm.objective", "") * ("trial_score" in self.metrics)

    @cached_property
    def flags(self) -> list[str]:
        return [code for code in self.tags.get("flags", "").split(",") if code]
