_target_: harness.cohorts.generated.phenotypes
n: 400
seed: ${seed}
prepare:
  scale: standard
