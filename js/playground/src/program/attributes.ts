// pir keeps attributes that it does not know, since Paddle writes many. In typed text, one is a mistake.
import { diffChars } from "diff";
import type { Op } from "paddle-pir";
import type { Failure } from "../engine/client.ts";
import type { Stage } from "../engine/recipe.ts";
import { signatureOf } from "./catalog.ts";
import { flatten, isBookkeeping, shortName } from "./ops.ts";

/** The most letters to add and remove for one name to be a misspelling of another. */
const maxTypo = 2;

interface Unknown {
  op: Op;
  attribute: string;
  /** The op and the attribute, as in "pd_op.mean keepdims". */
  key: string;
  /** The attributes that the op takes. Some operands can be given as attributes too. */
  known: string[];
}

export function unknownAttributes({ ops }: Stage): Unknown[] {
  return flatten(ops).flatMap((op) => {
    const signature = signatureOf(op.name);
    const known = signature ? [...signature.operands.slice(op.operands.length), ...signature.attrs] : [];
    return Object.keys(signature ? op.attrs : {})
      .filter((name) => !known.includes(name) && !signature?.operands.includes(name) && !isBookkeeping(name))
      .map((attribute) => ({ op, attribute, key: `${op.name} ${attribute}`, known }));
  });
}

function distance(a: string, b: string): number {
  return diffChars(a, b).reduce((sum, { added, removed, count }) => sum + (added || removed ? count : 0), 0);
}

/**
 * Returns the first attribute that looks like a mistake: it is on an op that was written by hand, or it is nearly a known one.
 * If the program came with it, as `inherited` says, it must be both. A line that Paddle printed may have any other.
 */
export function misspelling(stage: Stage, inherited: string[]): Failure | undefined {
  const lines = stage.text.split("\n");
  for (const { op, attribute, key, known } of unknownAttributes(stage)) {
    const byHand = !lines[op.line - 1]?.includes(`"${op.name}"`);
    const meant = known.find((name) => distance(name, attribute) <= maxTypo);
    if (inherited.includes(key) ? byHand && meant : byHand || meant) {
      const line =
        op.line +
        Math.max(
          lines.slice(op.line - 1).findIndex((text) => text.includes(attribute)),
          0,
        );
      const advice = meant ? `did you mean ${meant}?` : `it takes ${known.join(", ") || "none"}`;
      const message = `${shortName(op.name)} has no attribute ${attribute}: ${advice}`;
      return { message, line, column: (lines[line - 1]?.indexOf(attribute) ?? 0) + 1 };
    }
  }
  return undefined;
}
