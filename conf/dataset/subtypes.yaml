_target_: harness.cohorts.generated.subtypes
n: 800
seed: ${seed}
prepare:
  pca: 10
  scale: standard
