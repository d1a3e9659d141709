# A text detector without weights: a line is where there is much
# ink. With the recognizer open too, Run does OCR.
%x = "data"() {name: "x", shape: [-1, 3, -1, -1], dtype: float32}

%grey = "mean"(%x) {axis: [1], keepdim: true}
%dark = "scale"(%grey) {scale: -8.0}
%ink = "sigmoid"(%dark)
%cover = "pool2d"(%ink) {kernel_size: [9, 41], strides: [1, 1],
    paddings: [4, 20], pooling_type: "avg"}
%excess = "scale"(%cover) {scale: 100.0, bias: -19.0}
%lines = "sigmoid"(%excess)

"fetch"(%lines) {name: "lines", col: 0}
