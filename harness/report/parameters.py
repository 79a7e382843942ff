"""An algorithm's parameters in prose. Algorithms share scikit-learn's names for them."""

from collections.abc import Mapping
from typing import Any

from harness.core.text import counted
from harness.report.wording import joined

# As they stand after "with".
PARAMETERS = {
    "n_init": "{} random starts",
    "linkage": "{} linkage",
    "eps": "a neighbourhood radius of {}",
    "min_samples": "at least {} rows in a dense neighbourhood",
    "min_cluster_size": "clusters of at least {} rows",
    "bandwidth": "a bandwidth of {}",
    "kernel": "a {} kernel",
    "m": "a fuzziness exponent of {}",
    "covariance_type": "{} covariance matrices",
    "n_neighbors": "{} nearest neighbours",
    "tol": "a tolerance of {}",
    "perplexity": "a perplexity of {}",
}
VALUES = {"ward": "Ward's", "gaussian": "Gaussian", "diag": "diagonal", "tied": "equal"}
TUNED = {
    "n_clusters": "the number of clusters",
    "eps": "the radius",
    "min_samples": "the neighbourhood's size",
    "min_cluster_size": "the least cluster size",
    "m": "the exponent",
    "covariance_type": "the form of the covariance",
    "n_neighbors": "the number of neighbours",
}


def settings_text(params: Mapping[str, Any]) -> str:
    """Such as "3 clusters and complete linkage"."""

    def phrase(name: str, value: Any) -> str:
        if name == "n_clusters" and isinstance(value, int):
            return counted(value, "cluster")
        if name == "whiten":
            return "whitened variables" if value else ""
        text = f"{value:.4g}" if isinstance(value, float) else VALUES.get(str(value), value)
        return PARAMETERS[name].format(text) if name in PARAMETERS else f"{name} set to {value}"

    first = sorted(params, key=lambda name: name != "n_clusters")
    return joined(filter(None, (phrase(n, params[n]) for n in first if params[n] is not None)))
