estimator: {_target_: harness.algorithms.MeanShift}
bandwidth: null
kernel: gaussian # or flat
objective: silhouette
n_trials: 24
space:
  bandwidth: {low: 0.02, high: 0.2, quantile_of: distance, widen: 2.5}
  kernel: [gaussian, flat]
