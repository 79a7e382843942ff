defaults:
  - _self_
  - dataset: phenotypes
  - preprocess: default
  - algorithm: auto
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

seed: 0
output: null # By default, a folder for each run under results/.
experiment: ${oc.env:MLFLOW_EXPERIMENT_NAME,cluster-harness}
force: false # true runs again what is already finished.

protocol:
  n_resamples: 100
  gap_references: 100
  max_rows: 3000
  n_reselections: 0 # Make the whole choice again on this many subsamples; each costs one search.

figures:
  format: png # or svg
  dpi: 300
  projections: [] # Besides PCA: [tsne, umap]. They are pictures only.
  neighbours: null # t-SNE's perplexity and UMAP's n_neighbors; by default 30 and 15.

hydra:
  output_subdir: null
  job:
    chdir: false
  run:
    dir: .
  sweep:
    dir: mlruns/.hydra
    subdir: .
