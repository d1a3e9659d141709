# A program as a user types it. Each file beside it is what some release saved of it, and is never written again.
%x = "data"() {name: "x", shape: [1, 4, 4, 4], dtype: float32}
%filter = "data"() {name: "filter", shape: [4, 4, 3, 3], dtype: float32}
%up = "data"() {name: "up", shape: [4, 4, 2, 2], dtype: float32}
%bias = "data"() {name: "bias", shape: [4], dtype: float32}
%w = "data"() {name: "w", shape: [4, 4], dtype: float32}
%start = "data"() {name: "start", shape: [], dtype: bool}

%conv = "conv2d"(%x, %filter) {paddings: [1, 1], data_format: "NHWC"}
%features = "hardswish"(%conv)
%grown = "conv2d_transpose"(%features, %up) {strides: [2, 2], data_format: "NHWC"}
%mask = "sigmoid"(%grown)

%product = "matmul"(%features, %w)
%q = "relu"(%product)
%scores = "matmul"(%q, %x) {transpose_y: true}
%weights = "softmax"(%scores) {axis: -1}
%attended = "matmul"(%weights, %features)

%biased = "add"(%attended, %bias)
%bent = "tanh"(%biased)
%mixed = "multiply"(%bent, %x)
%y = "exp"(%mixed)

%zero = "full"() {shape: [], value: 0, dtype: float32}
%three = "full"() {shape: [], value: 3, dtype: float32}
%count, %power = "while"(%start, %zero, %w) {
^%i: tensor<f32>, %so_far: tensor<4x4xf32>
    %next = "increment"(%i) {value: 1}
    %more = "less_than"(%next, %three)
    %higher = "matmul"(%so_far, %w)
    "cf.yield"(%more, %next, %higher)
}

%0 = "fetch"(%mask) {name: "mask", col: 0}
%1 = "fetch"(%y) {name: "y", col: 1}
%2 = "fetch"(%power) {name: "power", col: 2}
