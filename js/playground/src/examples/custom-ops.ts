// The ops that custom.pir uses.
import type { CustomOp, Tensor } from "paddle-pir";

const floats = (tensor: unknown) => (tensor as Tensor).data as Float32Array;

export const customOps: CustomOp[] = [
  {
    name: "cube",
    inputs: ["X"],
    outputs: ["Out"],
    kernel: ({ X }) => ({ Out: { ...(X as Tensor), data: floats(X).map((x) => x ** 3) } }),
  },
  {
    name: "cube_grad",
    inputs: ["X", "Out@GRAD"],
    outputs: ["X@GRAD"],
    kernel: ({ X, "Out@GRAD": gradient }) => ({
      "X@GRAD": { ...(X as Tensor), data: floats(X).map((x, i) => 3 * x ** 2 * (floats(gradient)[i] as number)) },
    }),
  },
];
