import type { DType } from "./tensor.js";

/** A program as plain data, which can be posted from a worker. */
export interface Program {
  /** What {@link Op.line} counts in: the text that a model was parsed from until it is changed, else the printed form. */
  text: string;
  ops: Op[];
}

/** An operation of a program. */
export interface Op {
  /** Its place in the order of the text, from 0. Ops in regions count too. */
  id: number;
  /** With the dialect, as in "pd_op.conv2d". */
  name: string;
  /** From 1. */
  line: number;
  /** The label of each, or null for an absent one. {@link Signature.operands} names them. */
  operands: (string | null)[];
  results: Value[];
  /** As the text form writes them. */
  attrs: Record<string, string>;
  /** The name of the weight that a builtin.parameter gives. */
  parameter?: string;
  regions: Region[];
}

/** The body of an op such as if or while. */
export interface Region {
  args: Value[];
  ops: Op[];
}

/** A result of an op, or an argument of a region. */
export interface Value {
  /** As in the printed form: "%12", or "%arg_0" for a region's argument. */
  label: string;
  /** That of its legacy variable, or the x of a value that was written as %x. */
  name?: string;
  /** As in "tensor<-1x3xf32>". */
  type: string;
  /** Only a tensor has a dtype and a shape. An unknown dimension is -1. */
  dtype?: DType;
  shape?: number[];
  /** The elements as text, if they are known and at most 16. */
  constant?: string;
}

/** An entry of the registry. */
export interface Signature {
  name: string;
  /** The whole signature, with types and defaults. */
  text: string;
  operands: string[];
  attrs: string[];
  results: string[];
  /** Whether there is also a form whose name ends in an underscore. */
  inPlace: boolean;
  /** Whether it may draw random numbers. */
  random: boolean;
  /** The legacy ops that translate to it. */
  legacy: string[];
}
