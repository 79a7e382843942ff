defaults: [default, _self_]

impute: knn
