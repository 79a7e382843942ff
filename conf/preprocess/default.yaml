# What the data set's `prepare` block asks for; otherwise what the data calls for.
impute: ${oc.select:dataset.prepare.impute,median} # median, knn or complete
# auto, none, log1p or yeo_johnson. null is auto, or none once scale or distance is set.
transform: ${oc.select:dataset.prepare.transform,null}
scale: ${oc.select:dataset.prepare.scale,auto} # auto, standard, robust or none
pca: ${oc.select:dataset.prepare.pca,null} # a count, or a share of variance
distance: ${oc.select:dataset.prepare.distance,euclidean} # euclidean, gower or correlation
