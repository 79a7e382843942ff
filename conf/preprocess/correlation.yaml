defaults: [default, _self_]

distance: correlation
pca: null
