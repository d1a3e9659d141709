import { diffArrays } from "diff";
import type { Op } from "paddle-pir";
import type { Stage } from "../engine/recipe.ts";
import { flatten } from "./ops.ts";

/** Two programs that differ in more ops than this have little to do with each other. */
const maxDistance = 1000;

/** Maps the id of each op of a stage to the op that it has become in another. An op that is gone has no entry. */
export function counterparts(before: Stage, after: Stage): Map<number, Op> {
  // An edit leaves the other lines of the source alone, but a pass numbers all labels anew.
  const inSource = before.depth === 0 && after.depth === 0;
  const keysOf = ({ text }: Stage, ops: Op[]) => {
    const lines = text.split("\n");
    return ops.map(({ name, line }) => (inSource ? lines[line - 1] : name));
  };
  const [old, current] = [flatten(before.ops), flatten(after.ops)];
  const runs = diffArrays(keysOf(before, old), keysOf(after, current), { maxEditLength: maxDistance }) ?? [];
  const found = new Map<number, Op>();
  let [oldAt, currentAt, removedOps] = [0, 0, [] as Op[]];
  for (const { added, removed, count } of runs) {
    const olds = added ? [] : old.slice(oldAt, oldAt + count);
    const currents = removed ? [] : current.slice(currentAt, currentAt + count);
    for (const [i, op] of currents.entries()) {
      // A line that was edited is removed, and then added.
      const edited = removedOps.findIndex(({ name }) => name === op.name);
      const was = added ? edited >= 0 && removedOps.splice(edited, 1)[0] : olds[i];
      if (was) {
        found.set(was.id, op);
      }
    }
    [oldAt, currentAt, removedOps] = [oldAt + olds.length, currentAt + currents.length, removed ? olds : []];
  }
  return found;
}
