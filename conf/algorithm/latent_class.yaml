estimator: {_target_: harness.algorithms.LatentClass}
n_clusters: null
objective: bic
space:
  n_clusters: {low: 1, high: 8, max_share: 0.2} # One class is fitted for the table, never chosen.
