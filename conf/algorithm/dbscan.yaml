estimator: {_target_: harness.algorithms.DBSCAN}
eps: null
min_samples: null
objective: neighbour_graph # The silhouette cannot see a cluster that is not round.
n_trials: 80
space:
  eps: {low: 0.25, high: 0.99, quantile_of: k_distance, widen: 1.2}
  min_samples: {low: 3, high: 30, log: true, max_share: 0.25}
