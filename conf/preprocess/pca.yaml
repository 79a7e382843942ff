defaults: [default, _self_]

pca: 0.9
