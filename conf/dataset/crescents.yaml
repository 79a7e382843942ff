_target_: harness.cohorts.generated.crescents
n: 330
seed: ${seed}
prepare:
  scale: standard
