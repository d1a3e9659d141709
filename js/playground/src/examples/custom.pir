# py_op.cube is a JavaScript function, declared with its gradient:
#
#   pir.define({
#     name: "cube", inputs: ["X"], outputs: ["Out"],
#     kernel: ({ X }) => ({
#       Out: { ...X, data: X.data.map((x) => x ** 3) },
#     }),
#   });
#
# Run it, then add the step differentiate and run it again.
%x = "data"() {name: "x", shape: [4], dtype: float32}
%cubes = "py_op.cube"(%x)
%y = "add"(%cubes, %x)
"fetch"(%y) {name: "y", col: 0}
