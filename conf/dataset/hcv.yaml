_target_: harness.cohorts.hcv.hcv
path: null # A local copy. Otherwise it is looked for in HARNESS_DATA, then downloaded.
url: null # A mirror of the file.
truth: Category
features: null
exclude: [Sex]
outcomes: null
prepare:
  transform: log1p
  scale: standard
