import type { Card } from "./scene.ts";

/** What colours the cards, in place of their families. */
export interface Paint {
  /** The ops that a step added or removed. */
  marked?: { kind: "added" | "removed"; ops: Set<number> };
  /** Milliseconds, by op. */
  times?: Map<number, number>;
}

export function isMarked({ op, absorbed }: Card, { marked }: Paint): boolean {
  return marked !== undefined && [op, ...absorbed].some((id) => marked.ops.has(id));
}

/** Returns the class that gives a card its colour. */
export function hueOf(card: Card, { marked, times }: Paint): string {
  if (marked) {
    return marked.ops.has(card.op) ? marked.kind : "unchanged";
  }
  return times ? "timed" : card.family;
}

/** Returns the milliseconds of a card's op. A closed card has those of its regions too. */
export function timeOf({ op, absorbed, open }: Card, { times }: Paint): number | undefined {
  if (times && open === false) {
    return [op, ...absorbed].reduce((sum, id) => sum + (times.get(id) ?? 0), 0);
  }
  return times?.get(op);
}
