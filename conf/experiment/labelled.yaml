# @package _global_
# Every algorithm on each table of a folder, with the known classes in a column named truth:
# harness +experiment=labelled dataset.path=FOLDER -j 2
defaults:
  - override /dataset: table

dataset:
  truth: truth

hydra:
  sweeper:
    params:
      algorithm: glob(*)
