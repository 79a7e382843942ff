# What the data set's `prepare` block asks for; otherwise medians and standard scores.
impute: ${oc.select:dataset.prepare.impute,median} # median, knn or complete
transform: ${oc.select:dataset.prepare.transform,none} # none, log1p or yeo_johnson
scale: ${oc.select:dataset.prepare.scale,standard} # standard, robust or none
pca: ${oc.select:dataset.prepare.pca,null} # a count, or a share of variance
distance: ${oc.select:dataset.prepare.distance,euclidean} # euclidean or gower
