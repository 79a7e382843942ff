defaults: [default, _self_]

impute: complete
