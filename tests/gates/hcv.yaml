# The published figures, to four decimals.
gates:
  - dataset: hcv
    algorithm: kmeans
    metrics:
      n_clusters: {min: 2, max: 2}
      silhouette: {min: 0.49905, max: 0.49915}
      ari: {min: 0.47875, max: 0.47885}
      nmi: {min: 0.24635, max: 0.24645}
  - dataset: hcv
    algorithm: dbscan
    where: {eps: 1.52, min_samples: 12}
    metrics:
      cluster_0/size: {min: 127, max: 127}
      cluster_1/size: {min: 8, max: 8}
