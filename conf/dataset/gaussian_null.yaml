# The pilot-study form is dataset.n=100 dataset.n_features=3.
_target_: harness.cohorts.generated.gaussian_null
n: 1000
n_features: 100
correlation: 0.8
seed: ${seed}
prepare:
  scale: standard
