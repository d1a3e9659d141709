// The inspector gets a value by running the program again. That would not repeat a random draw,
// so whatever depends on one is kept from the run itself.
import type { Model, Op } from "paddle-pir";
import { flatten, valuesOf } from "../program/ops.ts";
import { using } from "./execute.ts";

/** Returns the labels of the values that depend on a random op. A region that has or reads one counts as a whole. */
export function drawnValues(ops: Op[], randomOps: Set<string>): Set<string> {
  const drawn = new Set<string>();
  const isDrawn = ({ name, attrs, operands }: Op) =>
    (randomOps.has(name) && attrs.is_test !== "true") || operands.some((label) => drawn.has(label ?? ""));
  for (const inside of ops.map((op) => flatten([op]))) {
    if (inside.some(isDrawn)) {
      for (const { label } of inside.flatMap(valuesOf)) {
        drawn.add(label);
      }
    }
  }
  return drawn;
}

/** Returns a model that also gives, after its own outputs, the tensors with these labels that lie in no region. */
export function withOutputs(model: Model, labels: Set<string>): Model {
  const { text, ops } = using(model.edit(model.print()), (printed) => printed.program());
  const lines = text.trimEnd().split("\n");
  const afterOwnOutputs = 1 << 30;
  // Each is fetched at once, before an in-place op can overwrite it.
  for (const [i, op] of [...ops.entries()].reverse()) {
    const fetches = op.results
      .filter(({ label, dtype }) => dtype && labels.has(label))
      .map(({ label }) => `"fetch"(${label}) {name: "${label}", col: ${afterOwnOutputs}}`);
    lines.splice((ops[i + 1]?.line ?? lines.length) - 1, 0, ...fetches);
  }
  return model.edit(lines.join("\n"));
}
