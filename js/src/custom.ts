import type { Tensor, TensorLike, TensorType } from "./tensor.js";

export type Attribute = boolean | number | string | boolean[] | number[] | string[];

/** By name, without @VECTOR and @OPTIONAL. A vector is an array, and what is absent is undefined or an empty array. */
type Named<Item> = Record<string, Item | Item[] | undefined>;

/** An op whose kernel is a JavaScript function, by the rules of Paddle's PD_BUILD_OP. */
export interface CustomOp {
  /** Its gradient is the op NAME_grad, and the gradient of that NAME_grad_grad. */
  name: string;
  /** "py_op" unless it is given. A model that Paddle saved with a custom op needs "custom_op". */
  dialect?: "py_op" | "custom_op";
  /** A name may go on with @VECTOR and @OPTIONAL. A gradient op takes OUTPUT@GRAD, and gives INPUT@GRAD. */
  inputs: string[];
  outputs: string[];
  /** Each a type and a name, as in "float gain" or "int[] axes". */
  attrs?: string[];
  /** Maps inputs to the outputs that overwrite them. */
  inPlace?: Record<string, string>;
  /** Gives the outputs that are not in place. An op with one input and one output needs none, nor does a gradient op. */
  infer?(inputs: Named<TensorType>, attrs: Record<string, Attribute>): Record<string, TensorType | undefined>;
  /** Gives every output, and cannot be async. The inputs are its own copies. */
  kernel(inputs: Named<Tensor>, attrs: Record<string, Attribute>): Named<TensorLike>;
}
