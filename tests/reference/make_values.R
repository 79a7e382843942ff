# Writes values.json from the CSV files beside it: small draws of the built-in cohorts, standardised
# (icu_tied is also doubled and rounded to whole numbers). Run `Rscript make_values.R` in this
# folder, with Debian's r-cran-{cluster,dbscan,e1071,fpc,jsonlite,mclust}.

suppressMessages({ library(cluster); library(fpc); library(mclust) })
RESAMPLES <- 1000
EPS <- c(phenotypes = 0.9, crescents = 0.4, icu_tied = 3)

entropy <- function(labels) with(list(p = table(labels) / length(labels)), -sum(p * log(p)))

# Internal scores leave noise (0) out, and external ones count it as a cluster.
scored <- function(X, truth, labels) {
  kept <- labels > 0
  own <- cluster.stats(dist(X[kept, ]), labels[kept])
  both <- cluster.stats(NULL, as.integer(factor(labels)), truth + 1, compareonly = TRUE)
  entropies <- c(entropy(labels), entropy(truth))
  list(
    labels = unname(labels) - 1,
    widths = silhouette(labels[kept], dist(X[kept, ]))[, 3],
    manhattan_silhouette = mean(silhouette(labels[kept], dist(X[kept, ], "manhattan"))[, 3]),
    dunn = own$dunn, calinski_harabasz = own$ch, within = own$within.cluster.ss,
    ari = both$corrected.rand, nmi = (sum(entropies) - both$vi) / 2 / max(entropies)
  )
}

resampled <- function(X, ...) {
  boot <- clusterboot(X, B = RESAMPLES, count = FALSE, ...)
  real <- seq_len(boot$result$nccl)
  list(
    labels = unname(ifelse(boot$partition > boot$result$nccl, 0, boot$partition)) - 1,
    jaccard = I(boot$bootmean[real]), sd = I(apply(boot$bootresult, 1, sd)[real])
  )
}

values <- function(name) {
  set.seed(1)
  table <- read.csv(paste0(name, ".csv"))
  X <- as.matrix(table[names(table) != "truth"])
  eps <- EPS[[name]]
  fuzzy <- e1071::cmeans(X, X[c(1, 30, 60), ] + 0.1, iter.max = 1e4, m = 1.5,
                         control = list(reltol = 1e-15))
  gap <- clusGap(X, kmeans, 6, 500, d.power = 2, nstart = 25, iter.max = 100, verbose = FALSE)$Tab
  linkages <- c(single = "single", complete = "complete", average = "average", ward = "ward.D2")
  list(
    eps = eps,
    kmeans = scored(X, table$truth, kmeans(X, 3, nstart = 500)$cluster),
    dbscan = scored(X, table$truth, dbscan::dbscan(X, eps, 4)$cluster),
    pam_total = pam(X, 3)$objective[["swap"]] * nrow(X),
    trees = lapply(linkages, function(linkage) {
      tree <- hclust(dist(X), linkage)
      list(heights = tree$height, labels = unname(cutree(tree, 3)))
    }),
    k_distances = unname(dbscan::kNNdist(X, 3)),
    fuzzy = list(objective = fuzzy$withinerror * nrow(X), centres = unname(fuzzy$centers)),
    one_normal_bic = lapply(
      c(spherical = "VII", diag = "VVI", tied = "EEE", full = "VVV"),
      function(model) Mclust(X, 1, model, verbose = FALSE)$bic
    ),
    gap = list(values = gap[, "gap"], errors = gap[, "SE.sim"]),
    stability = list(
      kmeans = resampled(X, clustermethod = kmeansCBI, krange = 3, runs = 25),
      ward = resampled(X, clustermethod = hclustCBI, k = 3, method = "ward.D2", scaling = FALSE),
      dbscan = resampled(X, clustermethod = dbscanCBI, eps = eps, MinPts = 4, multipleboot = TRUE,
                         noisemethod = TRUE)
    )
  )
}

packages <- c("base", "cluster", "dbscan", "e1071", "fpc", "mclust")
jsonlite::write_json(
  list(
    versions = sapply(packages, function(p) format(packageVersion(p)), simplify = FALSE),
    n_resamples = RESAMPLES, cohorts = sapply(names(EPS), values, simplify = FALSE)
  ),
  "values.json", auto_unbox = TRUE, digits = I(12)
)
