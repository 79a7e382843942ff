estimator: {_target_: fated.Fated}
fate: ok
