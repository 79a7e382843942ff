estimator: {_target_: harness.algorithms.Spectral}
n_clusters: null
n_neighbors: 10
objective: borders
space:
  n_clusters: {low: 2, high: 10, max_share: 0.34}
  n_neighbors: [5, 10, 20]
