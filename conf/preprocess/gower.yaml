defaults: [default, _self_]

distance: gower
pca: null
