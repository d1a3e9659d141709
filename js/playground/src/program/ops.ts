import type { Op, Value } from "paddle-pir";

export interface SymbolicValue extends Value {
  /** Where the shape has unknown sizes, each dimension as an expression of the inputs' sizes. */
  dims?: string[];
}

/** Returns the ops, with those of their regions, in the order of the text: an op's place in the result is its id. */
export function flatten(ops: Op[]): Op[] {
  return ops.flatMap((op) => [op, ...op.regions.flatMap((region) => flatten(region.ops))]);
}

/** Returns the results of an op, and the arguments of its regions. */
export function valuesOf(op: Op): Value[] {
  return [...op.results, ...op.regions.flatMap((region) => region.args)];
}

/** Drops the dialect that nearly every op has. */
export function shortName(name: string): string {
  return name.replace(/^pd_op\./, "");
}

/** Drops any dialect, and the mark of an in-place op. */
export function plainName(name: string): string {
  return name.replace(/^\w+\.|_$/g, "");
}

const bookkeeping = new Set([
  "stop_gradient",
  "struct_name",
  "persistable",
  "trainable",
  "need_clip",
  "is_distributed",
  "is_parameter",
  "place",
  "legacy_inputs",
  "legacy_outputs",
]);

/** Whether an attribute is one of those that Paddle puts on most ops, and that say nothing of what the op computes. */
export function isBookkeeping(attribute: string): boolean {
  return bookkeeping.has(attribute) || attribute.startsWith("op_");
}

/** Returns the contents of a string attribute. */
export function unquote(attribute: string): string {
  return attribute.replace(/^"(.*)"$/s, "$1");
}

/** Drops the type in front of an attribute, as in (Int32)[1,1]. */
export function untyped(attribute: string): string {
  return attribute.replace(/^\([A-Z]\w+\)/, "");
}

/** A value with the op that gives it. A block's argument counts as given by the op that has the region. */
export interface Definition {
  value: Value;
  op: Op;
}

/** Answers which op defines, and which ops use, each value of a program. */
export class ProgramIndex {
  readonly ops: Op[];
  readonly #definitions = new Map<string, Definition>();
  readonly #users = new Map<string, Set<Op>>();
  readonly #parents = new Map<Op, Op>();

  constructor(topLevel: Op[]) {
    this.ops = flatten(topLevel);
    for (const op of this.ops) {
      for (const value of valuesOf(op)) {
        this.#definitions.set(value.label, { value, op });
      }
      for (const label of op.operands.filter((operand) => operand !== null)) {
        this.#users.set(label, (this.#users.get(label) ?? new Set<Op>()).add(op));
      }
      for (const child of op.regions.flatMap((region) => region.ops)) {
        this.#parents.set(child, op);
      }
    }
  }

  definition(label: string | null | undefined): Definition | undefined {
    return label ? this.#definitions.get(label) : undefined;
  }

  users(label: string): Op[] {
    return [...(this.#users.get(label) ?? [])];
  }

  isRead(label: string): boolean {
    return this.#users.has(label);
  }

  /** Returns the ops in whose regions an op lies, from the inside out. */
  ancestors(op: Op): Op[] {
    const parent = this.#parents.get(op);
    return parent ? [parent, ...this.ancestors(parent)] : [];
  }

  /** Whether a value is a region's argument, or is computed inside one. */
  isInRegion(label: string): boolean {
    const given = this.definition(label);
    return given !== undefined && (this.#parents.has(given.op) || !given.op.results.includes(given.value));
  }

  /** Returns the op that a line of the text belongs to. */
  opAtLine(line: number): Op | undefined {
    return this.ops.find((op) => op.line === line);
  }
}
