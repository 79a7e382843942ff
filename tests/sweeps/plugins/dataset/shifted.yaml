_target_: fated.shifted
seed: ${seed}
