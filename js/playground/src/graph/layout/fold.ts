// Decides which ops get a card, and what each card says.
import type { Op } from "paddle-pir";
import { operandName, signatureOf } from "../../program/catalog.ts";
import { familyOf } from "../../program/family.ts";
import { count, ellipsize, formatType, nameOf } from "../../program/format.ts";
import {
  type Definition,
  flatten,
  type ProgramIndex,
  plainName,
  shortName,
  unquote,
  untyped,
} from "../../program/ops.ts";
import type { Card, Rect, Row } from "../scene.ts";

export interface Context {
  index: ProgramIndex;
  collapsed: Set<number>;
}

/** An op with what is folded into it. `reads` are the values that reach it by wire. */
export interface Folded {
  card: Omit<Card, keyof Rect | "frames">;
  reads: string[];
}

const constants = new Set(["parameter", "constant", "full", "full_int_array", "fill_constant", "assign_value"]);
const maxRows = 8;
const maxText = 28;

function isConstant(op: Op): boolean {
  return op.parameter !== undefined || (constants.has(plainName(op.name)) && op.operands.every((label) => !label));
}

function isList(op: Op): boolean {
  return op.name === "builtin.combine";
}

/** Constants and lists show in the ops that read them. One that nothing reads keeps its card. */
export function isFolded(op: Op, index: ProgramIndex): boolean {
  return (isConstant(op) || isList(op)) && op.results.some(({ label }) => index.isRead(label));
}

function descendants(op: Op): Op[] {
  return flatten([op]).slice(1);
}

function noteOf(op: Op, open: boolean): string {
  if (op.regions.length > 0) {
    return open ? "" : count(descendants(op).length, "op");
  }
  const name = op.parameter ?? (familyOf(op) === "port" ? unquote(op.attrs.name ?? "") : "");
  return ellipsize(name, maxText);
}

/** Returns a value and, if it is a list, its elements. */
function unpack(label: string | null, index: ProgramIndex): Definition[] {
  const source = index.definition(label);
  if (source && isList(source.op)) {
    return [source, ...source.op.operands.flatMap((element) => unpack(element, index))];
  }
  return source ? [source] : [];
}

/** Returns what the regions of an op read from outside it. */
function captured(op: Op, index: ProgramIndex): Definition[] {
  const read = descendants(op).flatMap(({ operands }) => operands.flatMap((label) => unpack(label, index)));
  return read.filter((source) => source.op.id < op.id);
}

function rowsOf(op: Op, index: ProgramIndex): Row[] {
  const folded = op.operands.flatMap((label, position) =>
    unpack(label, index)
      .filter((source) => isConstant(source.op))
      .map(({ op: source, value }) => ({
        op: source.id,
        name: operandName(op.name, position) ?? nameOf(value),
        text: (source.parameter === undefined ? value.constant : undefined) ?? formatType(value),
      })),
  );
  // An axis or a shape may be an attribute as well as an operand, and looks the same either way.
  const written = (signatureOf(op.name)?.operands ?? [])
    .filter((name) => Object.hasOwn(op.attrs, name))
    .map((name) => ({ op: op.id, name, text: untyped(op.attrs[name] as string) }));
  const rows = [...folded, ...written];
  const more = { op: op.id, name: `${rows.length - maxRows + 1} more`, text: "" };
  const shown = rows.length > maxRows ? [...rows.slice(0, maxRows - 1), more] : rows;
  return shown.map(({ op, name, text }) => ({ op, name: ellipsize(name, maxText), text: ellipsize(text, maxText) }));
}

export function fold(op: Op, { index, collapsed }: Context): Folded {
  const sources = op.operands.flatMap((label) => unpack(label, index));
  const absorbed = sources.map((source) => source.op).filter((source) => isFolded(source, index));
  const wired = [...sources, ...captured(op, index)].filter((source) => !isFolded(source.op, index));
  const open = op.regions.length > 0 ? !collapsed.has(op.id) : undefined;
  const card = {
    op: op.id,
    family: familyOf(op),
    title: ellipsize(shortName(op.name), 2 * maxText),
    note: noteOf(op, open === true),
    rows: rowsOf(op, index),
    absorbed: [...absorbed, ...(open ? [] : descendants(op))].map(({ id }) => id),
    open,
  };
  return { card, reads: [...new Set(wired.map(({ value }) => value.label))] };
}
