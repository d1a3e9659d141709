# Two layers that say whether a point lies inside a circle, and their mean squared error.
%x = "data"() {name: "x", shape: [-1, 2], dtype: float32}
%target = "data"() {name: "target", shape: [-1, 1], dtype: float32}
%w1 = "builtin.parameter"() {parameter_name: "w1"} : () -> tensor<2x16xf32>
%b1 = "builtin.parameter"() {parameter_name: "b1"} : () -> tensor<16xf32>
%w2 = "builtin.parameter"() {parameter_name: "w2"} : () -> tensor<16x1xf32>
%b2 = "builtin.parameter"() {parameter_name: "b2"} : () -> tensor<1xf32>
%0 = "matmul"(%x, %w1)
%1 = "add"(%0, %b1)
%2 = "tanh"(%1)
%3 = "matmul"(%2, %w2)
%4 = "add"(%3, %b2)
%5 = "sigmoid"(%4)
%6 = "subtract"(%5, %target)
%7 = "square"(%6)
%8 = "mean"(%7)
"fetch"(%8) {name: "loss", col: 0}
