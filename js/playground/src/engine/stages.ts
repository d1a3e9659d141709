import type { Program } from "paddle-pir";
import { diffPrograms } from "../program/change.ts";
import { flatten } from "../program/ops.ts";
import { addDimensions } from "./dimensions.ts";
import { legacyDepth, type Recipe, type Stage } from "./recipe.ts";
import type { Workbench } from "./workbench.ts";

/** Typed sizes change the types of a program, but must leave its author's text alone. */
function withTextOf(written: Program, sized: Program): Program {
  const lines = flatten(written.ops).map(({ line }) => line);
  for (const op of flatten(sized.ops)) {
    op.line = lines[op.id] ?? 0;
  }
  return { ...sized, text: written.text };
}

/** Returns the stage at the end of a recipe. A legacy model's first comes with the program that was translated. */
export function stagesOf(bench: Workbench, recipe: Recipe, inHaste: boolean): Stage[] {
  const model = bench.model(recipe);
  const { inputs, outputs, format, unsupported, parameters, ops } = model.info();
  const depth = recipe.passes.length;
  const lacksWeights = parameters === 0 && "builtin.parameter" in ops;
  const program = model.program();
  const constraints = addDimensions(model, inputs, program.ops, inHaste);
  const made = { recipe, depth, inputs, outputs, format, unsupported, lacksWeights, constraints, ...program };

  if (depth > 0) {
    const before = bench.model({ ...recipe, passes: recipe.passes.slice(0, -1) }).program();
    return [{ ...made, applied: bench.applied.get(model), diff: diffPrograms(before.ops, made.ops) }];
  }
  const sized = Object.keys(recipe.shapes).length > 0;
  const stage = sized ? { ...made, ...withTextOf(bench.written(recipe).program(), made) } : made;
  const { legacy } = bench;
  if (!legacy) {
    return [stage];
  }
  return [
    { ...stage, ...legacy, depth: legacyDepth },
    { ...stage, diff: diffPrograms(legacy.ops, stage.ops) },
  ];
}
