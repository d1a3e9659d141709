# Each rank has a batch of its own. c_reduce_sum adds up the
# losses on rank 0, and push_dense sends every rank's gradient
# to the parameter w of table 1.
%x = "data"() {name: "x", shape: [2, 2], dtype: float32}

%squares = "multiply"(%x, %x)
%loss = "sum"(%squares) {axis: []}
%total = "c_reduce_sum"(%loss) {root_id: 0}

(%gradient "w@GRAD") = "mean"(%x) {axis: [0]}
%ids = "builtin.combine"(%x)
"push_dense"(%ids) {table_id: 1, input_names: ["w@GRAD"]}

"fetch"(%loss) {name: "loss", col: 0}
"fetch"(%total) {name: "total", col: 1}
