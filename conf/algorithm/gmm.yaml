estimator: {_target_: harness.algorithms.GaussianMixture}
n_clusters: null
covariance_type: null
objective: bic
space:
  n_clusters: {low: 2, high: 10, max_share: 0.34}
  covariance_type: [spherical, diag, tied, full]
