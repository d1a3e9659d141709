import type { Tensor, TensorLike, TensorType } from "./tensor.js";

/** The value of a custom op's attribute. */
export type Attribute = boolean | number | string | boolean[] | number[] | string[];

type Marked<Mark extends string> = `${string}@${Mark}${string}`;

type Unmarked<Name> = Name extends `${infer Head}@${"VECTOR" | "OPTIONAL"}${infer Tail}`
  ? Unmarked<`${Head}${Tail}`>
  : Name;

/** By name, without @VECTOR and @OPTIONAL. A vector is an array, which is empty if it is absent. */
type Inputs<Names extends string, Item> = {
  [Name in Names as Unmarked<Name>]: Name extends Marked<"VECTOR">
    ? Item[]
    : Name extends Marked<"OPTIONAL">
      ? Item | undefined
      : Item;
};

/** An op whose kernel is a JavaScript function, by the rules of Paddle's PD_BUILD_OP. */
export interface CustomOp<Input extends string = string> {
  /** Its gradient is the op NAME_grad, and the gradient of that NAME_grad_grad. */
  name: string;
  /** "py_op" unless it is given. A model that Paddle saved with a custom op needs "custom_op". */
  dialect?: "py_op" | "custom_op";
  /** A name may go on with @VECTOR and @OPTIONAL. A gradient op takes OUTPUT@GRAD, and gives INPUT@GRAD. */
  inputs: Input[];
  outputs: string[];
  /** Each a type and a name, as in "float gain" or "int[] axes". */
  attrs?: string[];
  /** Maps inputs to the outputs that overwrite them. */
  inPlace?: Record<string, string>;
  /** Gives the outputs that are not in place. An op with one input and one output needs none, nor does a gradient op. */
  infer?(inputs: Inputs<Input, TensorType>, attrs: Record<string, Attribute>): Record<string, TensorType | undefined>;
  /** Gives every output, and cannot be async. The inputs are its own copies. */
  kernel(
    inputs: Inputs<Input, Tensor>,
    attrs: Record<string, Attribute>,
  ): Record<string, TensorLike | TensorLike[] | undefined>;
}
