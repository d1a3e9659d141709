# Types, defaults, braces and the dialect may be left out.
%x = "data"() {name: "x", shape: [-1, 3], dtype: float32}
%go = "data"() {name: "go", shape: [], dtype: bool, place: Place(gpu:1)}
%tuned = "tune"(%x) {count: 2, gain: 0.1, axes: [0, -1], note: 7}  // note is not declared
%last = "while"(%go, %tuned) {
^%item
    %twice = "add"(%item, %item)
    "cf.yield"(%go, %twice)
}
%list = "builtin.combine"(%x, %last)
(%a, %b "a \"name\"") = "custom_op.mystery"(%list) -> tensor<?x2xbf16>, tensor_array<4xi8>
"fetch"(%a) {name: "a", col: 0}
