// What a program is for, as far as its inputs, outputs and ops tell.
import type { Port } from "paddle-pir";
import type { Stage } from "../engine/recipe.ts";
import { familyOf } from "./family.ts";
import { flatten } from "./ops.ts";

export function isPicture({ dtype, shape }: Port): boolean {
  return dtype === "float32" && shape.length === 4 && shape[1] === 3;
}

export function hasCollectives({ ops }: Stage): boolean {
  return flatten(ops).some((op) => familyOf(op) === "collective");
}

/** Returns the shape of the output of a model that takes one picture and gives one tensor. */
function soleOutput({ inputs, outputs }: Stage): number[] {
  return inputs.length === 1 && inputs.every(isPicture) && outputs.length === 1 ? (outputs[0]?.shape ?? []) : [];
}

/** A text detector gives a map with one channel. */
export function findsText(stage: Stage): boolean {
  const shape = soleOutput(stage);
  return shape.length === 4 && shape[1] === 1;
}

/** A recogniser gives scores for each place along a line. */
export function readsText(stage: Stage): boolean {
  return soleOutput(stage).length === 3 && stage.outputs[0]?.dtype === "float32";
}
