estimator: {_target_: harness.algorithms.Agglomerative}
n_clusters: null
linkage: ward # null tries all four.
objective: silhouette
space:
  n_clusters: {low: 2, high: 10, max_share: 0.34}
  linkage: [ward, complete, average, single]
