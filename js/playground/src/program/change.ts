import { diffArrays } from "diff";
import type { Op } from "paddle-pir";
import { isBookkeeping, ProgramIndex, shortName, untyped } from "./ops.ts";

/** An op of the program after a step or, if the step removed it, of the program before. */
export interface DiffLine {
  kind: "kept" | "added" | "removed";
  op: number;
  text: string;
  isParameter: boolean;
}

/** Aligning two programs takes the square of their distance. Past this, one simply replaces the other. */
const maxDistance = 6000;

function attributesOf(op: Op): string {
  const written = Object.entries(op.attrs).filter(([name]) => !isBookkeeping(name));
  return written.map(([name, value]) => `${name}: ${untyped(value)}`).join(", ");
}

/** What an op is apart from its labels, which every pass numbers anew. */
function identitiesOf(index: ProgramIndex): string[] {
  return index.ops.map((op) => {
    const operands = op.operands.map((label) => index.definition(label)?.value.type);
    return `${op.name}(${operands}){${attributesOf(op)}}${op.results.map((result) => result.type)}`;
  });
}

/** Writes an op as one would by hand. */
function lineOf(op: Op, index: ProgramIndex): string {
  const indent = "  ".repeat(index.ancestors(op).length);
  const results = op.results.map((result) => result.label).join(", ");
  const operands = op.operands.map((label) => label ?? "<<NULL VALUE>>").join(", ");
  const attributes = attributesOf(op);
  const types = op.results.map((result) => result.type).join(", ");
  const parts = [
    results && `${results} =`,
    `"${shortName(op.name)}"(${operands})`,
    attributes && `{${attributes}}`,
    types && `: ${types}`,
  ];
  return indent + parts.filter(Boolean).join(" ");
}

/** Tells which ops a step kept, removed and added. */
export function diffPrograms(before: Op[], after: Op[]): DiffLine[] {
  const [old, current] = [new ProgramIndex(before), new ProgramIndex(after)];
  const runs = diffArrays(identitiesOf(old), identitiesOf(current), { maxEditLength: maxDistance }) ?? [
    { removed: true, added: false, count: old.ops.length },
    { removed: false, added: true, count: current.ops.length },
  ];
  let [oldAt, currentAt] = [0, 0];
  return runs.flatMap(({ added, removed, count }) => {
    const [index, start] = removed ? [old, oldAt] : [current, currentAt];
    oldAt += added ? 0 : count;
    currentAt += removed ? 0 : count;
    const kind: DiffLine["kind"] = removed ? "removed" : added ? "added" : "kept";
    return index.ops
      .slice(start, start + count)
      .map((op) => ({ kind, op: op.id, text: lineOf(op, index), isParameter: op.parameter !== undefined }));
  });
}

export function opsOf(diff: DiffLine[], kind: DiffLine["kind"]): Set<number> {
  return new Set(diff.filter((line) => line.kind === kind).map((line) => line.op));
}
