import type { Value } from "paddle-pir";
import type { SymbolicValue } from "./ops.ts";

/** Writes sizes as in "1×3×?×?". */
export function formatShape(shape: number[]): string {
  return shape.length === 0 ? "scalar" : shape.map((size) => (size < 0 ? "?" : size)).join("×");
}

/** Reads sizes as people type them: "1,3,48,320", "1x3x?x?", "[1, 3]". */
export function parseShape(text: string): number[] | undefined {
  const sizes = text.split(/[\s,x×*[\]()]+/).filter(Boolean);
  if (!sizes.every((size) => /^(\d{1,9}|\?|-1)$/.test(size))) {
    return undefined;
  }
  return sizes.map((size) => (size === "?" ? -1 : Number(size)));
}

/** A longer formula would crowd the graph. The inspector has it. */
const maxFormula = 18;

function formatDimension(formula: string): string {
  const tight = formula.replaceAll(" ", "");
  if (tight.length > maxFormula) {
    return "?";
  }
  return /^\w+(\([^()]*\))?$/.test(tight) ? tight : `(${tight})`;
}

/** Writes a type as in "f32 N×3×(H//2)×?". */
export function formatType({ type, shape, dims }: SymbolicValue): string {
  const element = /^tensor<(?:.*x)?(\w+)>$/.exec(type)?.[1];
  const sizes = dims?.length ? dims.map(formatDimension).join("×") : shape && formatShape(shape);
  return element && sizes ? `${element === "b" ? "bool" : element} ${sizes}` : type;
}

/** Returns what a person knows a value by: its name, if it has one. */
export function nameOf({ name, label }: Value): string {
  return name ?? label;
}

/** Writes a number with about four digits, or more if it has them before the point. */
export function formatNumber(value: number): string {
  if (Number.isSafeInteger(value) || !Number.isFinite(value)) {
    return String(value);
  }
  const magnitude = Math.abs(value);
  return magnitude < 1e-3 || magnitude >= 1e6
    ? value.toExponential(2)
    : String(Number(magnitude < 1000 ? value.toPrecision(4) : value.toFixed(1)));
}

export function formatTime(ms: number): string {
  if (ms >= 1000) {
    return `${(ms / 1000).toFixed(2)} s`;
  }
  return ms >= 1 ? `${Number(ms.toPrecision(3))} ms` : `${Math.round(ms * 1000)} µs`;
}

export function formatPercent(share: number): string {
  return `${(100 * share).toFixed(1)}%`;
}

/** Writes "1 op" or "1,024 ops". */
export function count(n: number, noun: string): string {
  return `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;
}

export function ellipsize(text: string, length: number): string {
  return text.length <= length ? text : `${text.slice(0, length - 1)}…`;
}
