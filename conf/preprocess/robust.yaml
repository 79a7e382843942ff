defaults: [default, _self_]

scale: robust
