# Reductions over any axes. Change an axis or keepdim,
# and watch the shapes follow.
%x = "data"() {name: "x", shape: [2, 3], dtype: float32}

%total = "sum"(%x) {axis: []}
%means = "mean"(%x) {axis: [1], keepdim: true}
%peaks = "max"(%x) {axis: [0]}
%centred = "subtract"(%x, %means)
%above = "greater_than"(%x, %means)
%any = "any"(%above) {axis: [0]}

"fetch"(%total) {name: "total", col: 0}
"fetch"(%peaks) {name: "peaks", col: 1}
"fetch"(%centred) {name: "centred", col: 2}
"fetch"(%any) {name: "any", col: 3}
