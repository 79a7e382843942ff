defaults: [default, _self_]

transform: none
scale: standard
pca: null
