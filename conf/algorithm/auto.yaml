# One search over every family, judged by one label-free score; see docs/choice.md.
# Each candidate is a built-in `algorithm` with other ranges, or has an `estimator` of its own.
# Equal scores go to the earlier one. Drop one with, say, algorithm.candidates.hdbscan=null.
n_clusters: null # A value here keeps only the candidates that take it.
objective: score
candidates:
  kmeans:
    space: {n_clusters: {low: 2, high: 20, max_share: 0.2}}
  ward:
    algorithm: agglomerative
    space: {n_clusters: {low: 2, high: 50, max_share: 0.2}}
  latent_class:
    n_init: 10
    tol: 1.0e-6
    space: {n_clusters: {low: 2, high: 8, max_share: 0.2}}
  gmm_diagonal:
    algorithm: gmm
    covariance_type: diag
    space: {n_clusters: {low: 2, high: 8, max_share: 0.2}}
  gmm_full:
    algorithm: gmm
    covariance_type: full
    max_columns: 50
    space: {n_clusters: {low: 2, high: 8, max_share: 0.1}}
  gmm_whitened:
    algorithm: gmm
    covariance_type: full
    whiten: true
    max_columns: 15
    space: {n_clusters: {low: 2, high: 6, max_share: 0.1}}
  dbscan:
    space:
      min_samples: [10, 4]
      eps: {low: 0.5, high: 0.99, quantile_of: k_distance, steps: 14}
  linkages:
    algorithm: agglomerative
    linkage: null
    space: {linkage: [average, single, complete]}
  hdbscan:
    space: {min_cluster_size: [25], min_samples: [5]}
  kmedians:
    max_columns: 100
    space: {n_clusters: {low: 2, high: 5, max_share: 0.2}}
  kmedoids:
    only_with: gower
  fuzzy_cmeans:
    max_columns: 100
    space: {n_clusters: {low: 2, high: 5, max_share: 0.2}, m: [1.25]}
  spectral:
    n_neighbors: null
    space:
      n_neighbors: [16, 7]
      n_clusters: {low: 2, high: 50, max_share: 0.2}
  mean_shift:
    max_columns: 30
    kernel: flat
    space: {bandwidth: {low: 0.03, high: 0.2, quantile_of: distance, steps: 3}}
