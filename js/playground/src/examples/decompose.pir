# The pass decompose rewrites squeeze, gather and add_n
# into primitives. Add fold or cse to tidy up after it.
%x = "data"() {name: "x", shape: [3, 1, 2], dtype: float32}
%index = "data"() {name: "index", shape: [2], dtype: int64}

%rows = "squeeze"(%x) {axis: [1]}
%picked = "gather"(%rows, %index) {axis: 0}
%squares = "multiply"(%picked, %picked)
%terms = "builtin.combine"(%picked, %squares, %picked)
%y = "add_n"(%terms)

"fetch"(%y) {name: "y", col: 0}
