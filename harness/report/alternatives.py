"""Other ways to divide the rows, each with the command that takes it."""

import json
import re
import shlex
from collections.abc import Iterator
from typing import Any

from harness.analysis.alternatives import OtherAnswer
from harness.analysis.findings import Findings
from harness.analysis.profiles.clusters import cluster_names
from harness.report.parameters import settings_text
from harness.report.wording import fixed, joined


def alternative_records(found: Findings, command: str) -> list[dict[str, Any]]:
    """As ``result.json`` holds them, and as the page and the terminal show them."""
    return [
        {
            "algorithm": other.algorithm,
            "params": other.params,
            "sizes": other.sizes,
            "names": list(cluster_names(other.marks, other.sizes, found.labels)),
            "ari": other.ari,
            "deciding_columns": other.deciding,
            "sentence": " ".join(
                [_sentence(found, other), *deciding_sentence(found, other.deciding)]
            ),
            "command": _command(other, command),
        }
        for other in found.alternatives
    ]


def deciding_sentence(found: Findings, columns: tuple[str, ...]) -> Iterator[str]:
    if columns:
        names = joined(map(found.label, columns))
        yield f"Dividing the rows by {names} alone gives nearly the same partition."


def _sentence(found: Findings, other: OtherAnswer) -> str:
    apart = other.separated and found.verdict.kind == "clusters"
    settings = settings_text({k: v for k, v in other.params.items() if k != "n_clusters"})
    method = found.choice.tried[other.algorithm] + f" with {settings}" * bool(settings)
    noise = found.n_used - sum(other.sizes)
    return (
        f"{len(other.sizes)} {'separated clusters' if apart else 'strata'}"
        f"{f' and {noise:,} noise' * bool(noise)}, by {method}. "
        f"Its adjusted Rand index with the answer above is {fixed(other.ari)}."
    )


def _command(other: OtherAnswer, command: str) -> str:
    """The run's own with another algorithm or, after a run from Python, the call's arguments."""
    if not command:
        settings = {"algorithm": other.algorithm, **other.params}
        return f"harness.evaluate(..., {', '.join(f'{k}={v!r}' for k, v in settings.items())})"
    kept = [word for word in shlex.split(command) if not re.match(r"[+~]*algorithm[.=]", word)]
    given = (
        f"algorithm.{key}={value if isinstance(value, str) else json.dumps(value)}"
        for key, value in other.params.items()
    )
    return shlex.join([*kept, f"algorithm={other.algorithm}", *given])
