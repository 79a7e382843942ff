"""The clustering algorithms, as scikit-learn estimators. Clusters are numbered by falling size."""

from harness.algorithms.agglomerative import Agglomerative
from harness.algorithms.dbscan import DBSCAN
from harness.algorithms.fuzzy import FuzzyCMeans
from harness.algorithms.hdbscan import HDBSCAN
from harness.algorithms.kmeans import KMeans
from harness.algorithms.kmedians import KMedians
from harness.algorithms.kmedoids import KMedoids
from harness.algorithms.latent_class import LatentClass
from harness.algorithms.mean_shift import MeanShift
from harness.algorithms.mixture import GaussianMixture
from harness.algorithms.spectral import Spectral
from harness.algorithms.traits import Traits

__all__ = [
    "DBSCAN",
    "HDBSCAN",
    "Agglomerative",
    "FuzzyCMeans",
    "GaussianMixture",
    "KMeans",
    "KMedians",
    "KMedoids",
    "LatentClass",
    "MeanShift",
    "Spectral",
    "Traits",
]
