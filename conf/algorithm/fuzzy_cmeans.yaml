estimator: {_target_: harness.algorithms.FuzzyCMeans}
n_clusters: null
m: null
objective: calibrated_silhouette # Hard labels hardly depend on m, so the silhouette cannot tune it.
n_trials: 54
space:
  n_clusters: {low: 2, high: 10, max_share: 0.34}
  m: {low: 1.1, high: 2.5, log: true}
