/**
 * The ops that custom.pir uses. This is JavaScript, so that build.mjs can list them too.
 * @type {import("paddle-pir").CustomOp[]}
 */
export const customOps = [
  {
    name: "cube",
    inputs: ["X"],
    outputs: ["Out"],
    kernel: ({ X }) => ({ Out: { ...X, data: X.data.map((x) => x ** 3) } }),
  },
  {
    name: "cube_grad",
    inputs: ["X", "Out@GRAD"],
    outputs: ["X@GRAD"],
    kernel: ({ X, "Out@GRAD": gradient }) => ({
      "X@GRAD": { ...X, data: X.data.map((x, i) => 3 * x ** 2 * gradient.data[i]) },
    }),
  },
];
