estimator: {_target_: harness.algorithms.FuzzyCMeans}
n_clusters: null
m: null
objective: calibrated_silhouette # Hard labels hardly depend on m, so the silhouette cannot tune it.
space:
  n_clusters: {low: 2, high: 10, max_share: 0.34}
  m: [1.1, 1.25, 1.5, 1.75, 2.0, 2.5]
