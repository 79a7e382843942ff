_target_: harness.cohorts.generated.icu
n: 600
seed: ${seed}
prepare:
  scale: standard
