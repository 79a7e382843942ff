defaults: [default, _self_]

transform: none
scale: none
pca: null
