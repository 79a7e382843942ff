estimator: {_target_: harness.algorithms.KMedoids}
n_clusters: null
n_init: 5
objective: silhouette
space:
  n_clusters: {low: 2, high: 10, max_share: 0.34}
