estimator: {_target_: harness.algorithms.HDBSCAN}
min_cluster_size: null
min_samples: null
objective: neighbour_graph
space:
  min_cluster_size: [5, 10, 20, 40]
  min_samples: [3, 6, 12]
