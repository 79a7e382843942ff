defaults: [default, _self_]

transform: log1p
