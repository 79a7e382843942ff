estimator: {_target_: harness.algorithms.KMedians}
n_clusters: null
n_init: 25
objective: silhouette
space:
  n_clusters: {low: 2, high: 10, max_share: 0.34}
