# A squared error. The step differentiate makes the program
# that gives x@GRAD and w@GRAD. Add it again for the second order.
%x = "data"() {name: "x", shape: [2, 3], dtype: float32}
%w = "data"() {name: "w", shape: [3, 1], dtype: float32}

%product = "matmul"(%x, %w)
%y = "tanh"(%product)
%squares = "multiply"(%y, %y)
%loss = "sum"(%squares) {axis: []}

"fetch"(%loss) {name: "loss", col: 0}
