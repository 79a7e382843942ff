_target_: harness.cohorts.generated.blobs
n: 300
n_features: 5
n_groups: 3
separation: 4.0 # Between neighbouring centres, in standard deviations. 0 gives no groups.
seed: ${seed}
prepare:
  scale: standard
