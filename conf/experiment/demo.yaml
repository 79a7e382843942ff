# @package _global_
# Nine algorithms on the six generated cohorts: harness +experiment=demo -j 2
hydra:
  sweeper:
    params:
      dataset: phenotypes,crescents,gaussian_null,icu,icu_outliers,subtypes
      algorithm: kmeans,kmedians,agglomerative,dbscan,mean_shift,fuzzy_cmeans,gmm,hdbscan,spectral
