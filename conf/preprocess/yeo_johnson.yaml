defaults: [default, _self_]

transform: yeo_johnson
