// What a program is for, as far as its inputs, outputs and ops tell.
import type { Port } from "paddle-pir";
import type { Stage } from "../engine/recipe.ts";
import { signatureOf } from "./catalog.ts";
import { familyOf } from "./family.ts";
import { flatten } from "./ops.ts";

export function isImage({ dtype, shape }: Port): boolean {
  return dtype === "float32" && shape.length === 4 && shape[1] === 3;
}

export function hasCollectives({ ops }: Stage): boolean {
  return flatten(ops).some((op) => familyOf(op) === "collective");
}

/** Returns the names of a program's ops that may draw random numbers. */
export function randomOpsOf({ ops }: Stage): Set<string> {
  return new Set(flatten(ops).flatMap(({ name }) => (signatureOf(name)?.random ? [name] : [])));
}

/** Returns the shape of the output of a model that takes one image and gives one tensor. */
function soleOutput({ inputs, outputs }: Stage): number[] {
  return inputs.length === 1 && inputs.every(isImage) && outputs.length === 1 ? (outputs[0]?.shape ?? []) : [];
}

/** A table model gives a box and a token for each step of its decoder. */
export function isTableModel({ inputs, outputs }: Stage): boolean {
  return inputs.some(isImage) && outputs.length === 2 && outputs.every(({ shape }) => shape.length === 3);
}

/** An object detector, such as a layout model, has several outputs. */
export function isObjectDetector(stage: Stage): boolean {
  return stage.inputs.some(isImage) && stage.outputs.length > 1 && !isTableModel(stage);
}

/** A text detector gives a map with one channel. */
export function isDetector(stage: Stage): boolean {
  const shape = soleOutput(stage);
  return shape.length === 4 && shape[1] === 1;
}

/** A recognizer gives scores for each place along a line. */
export function isRecognizer(stage: Stage): boolean {
  return soleOutput(stage).length === 3 && stage.outputs[0]?.dtype === "float32";
}
