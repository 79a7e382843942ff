# With default settings and no labels, on each of ten seeds.
gates:
  - dataset: crescents
    algorithm: dbscan
    min_runs: 10
    metrics:
      ari: {min: 0.83}
  - dataset: phenotypes
    algorithm: kmeans
    min_runs: 10
    metrics: &three_groups
      n_clusters: {min: 3, max: 3}
      ari: {min: 0.85}
  - dataset: phenotypes
    algorithm: fuzzy_cmeans
    min_runs: 10
    metrics: *three_groups
  - dataset: phenotypes
    algorithm: mean_shift
    min_runs: 10
    metrics:
      ari: {min: 0.80}
