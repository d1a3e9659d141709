import type { Op, Port } from "paddle-pir";
import type { DiffLine } from "../program/change.ts";

/** All that it takes to make a model. Every request carries one, so a worker can be ended at any time. */
export interface Recipe {
  /** Tells projects apart, and stands for the files. */
  project: number;
  files?: Record<string, Blob>;
  /** Takes the place of the program in the files. */
  text?: string;
  shapes: Record<string, number[]>;
  passes: string[];
}

/** A step that is offered among the passes, though it changes what the program computes. */
export const differentiate = "differentiate";

const rulesPrefix = "rules:";

/** Returns the step that applies rewrite rules. It holds their text, so a link carries them too. */
export const rulesStep = (text: string) => rulesPrefix + text;

export function rulesIn(step: string | undefined): string | undefined {
  return step?.startsWith(rulesPrefix) ? step.slice(rulesPrefix.length) : undefined;
}

export function nameOfStep(step: string): string {
  return rulesIn(step) === undefined ? step : "rules";
}

/** The depth of a legacy program as it was saved. Its translation has the depth 0. */
export const legacyDepth = -1;

/** A program after some steps, as the page shows it. */
export interface Stage {
  recipe: Recipe;
  /** How many passes have been applied. */
  depth: number;
  text: string;
  ops: Op[];
  inputs: Port[];
  outputs: Port[];
  format: string;
  /** Whether it has parameters, but no file gave their values. */
  lacksWeights: boolean;
  unsupported: Record<string, string>;
  /** What the program needs of its inputs' sizes, in words. While it is unset, no value has its formulas either. */
  constraints?: string[];
  /** How often each rule applied, after a step of rules. */
  applied?: Record<string, number>;
  /** What changed since the stage before. */
  diff?: DiffLine[];
}

/** Returns a key for each thing that is done in making a model, in order. */
export function stepsOf({ text, shapes, passes }: Recipe): (string | undefined)[] {
  return [text, JSON.stringify(shapes), ...passes];
}

export function sameRecipe(a: Recipe, b: Recipe): boolean {
  const [first, second] = [stepsOf(a), stepsOf(b)];
  return a.project === b.project && first.length === second.length && first.every((step, i) => step === second[i]);
}
