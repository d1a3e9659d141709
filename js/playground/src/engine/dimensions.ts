// Gives the unknown dimensions of a program their formulas.
import type { Model, Op, PirError, Port } from "paddle-pir";
import { flatten, type SymbolicValue, valuesOf } from "../program/ops.ts";

/** A sole input of four axes is an image, whose sizes people know as N, H and W. */
function namesFor([input, second]: Port[]): Record<string, (string | number)[]> {
  const isImage = input && !second && input.shape.length === 4 && [1, 3].includes(input.shape[1] as number);
  return isImage ? { [input.name]: input.shape.map((size, axis) => (size < 0 ? "NCHW".charAt(axis) : size)) } : {};
}

/** The formulas of more values than this would delay a model's first drawing. */
const maxInHaste = 200;

/**
 * Sets `dims` on the values of a model's ops, and returns in words what it needs of its inputs' sizes.
 * In haste it does nothing for a large model.
 */
export function addDimensions(model: Model, inputs: Port[], ops: Op[], inHaste: boolean): string[] | undefined {
  const open = flatten(ops)
    .flatMap(valuesOf)
    .filter(({ shape }) => shape?.includes(-1)) as SymbolicValue[];
  if (open.length === 0) {
    return [];
  }
  if (inHaste && open.length > maxInHaste) {
    return undefined;
  }
  try {
    const { values, constraints } = model.shapes(namesFor(inputs));
    for (const value of open) {
      value.dims = values[value.label];
    }
    return constraints.map(({ words }) => words);
  } catch (error) {
    if ((error as PirError).code === "crashed") {
      throw error;
    }
    return [(error as PirError).message]; // the graph is still worth seeing
  }
}
