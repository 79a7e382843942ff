_target_: harness.cohorts.generated.icu_outliers
n: 630
seed: ${seed}
prepare:
  scale: standard
