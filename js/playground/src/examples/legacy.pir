# The page saves this as a .pdmodel, and opens that.
%x = "data"() {name: "x", shape: [-1, 2, 3], dtype: float32}
%flat = "reshape"(%x) {shape: [-1, 6]}
%scaled = "scale"(%flat) {scale: 0.5, bias: 1.0}
%means = "mean"(%scaled) {axis: [1], keepdim: true}
%centred = "subtract"(%scaled, %means)
%y = "relu"(%centred)
"fetch"(%y) {name: "y", col: 0}
