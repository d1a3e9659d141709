// Reads a tensor from the text that the user typed for an input.
import type { Port } from "paddle-pir";
import { count, formatShape } from "../program/format.ts";
import { type Element, isIntegral, sizeOf } from "../tensor/elements.ts";

/** Elements in row-major order. Without a shape, there is one element that stands for all. */
export interface Literal {
  elements: Element[];
  shape?: number[];
}

type Nested = string | Nested[];

const maxDepth = 16;
const words = new Map(Object.entries({ true: 1, false: 0, nan: NaN, inf: Infinity, "-inf": -Infinity }));

function parseElement(word: string, { name, dtype }: Port): Element {
  if (isIntegral(dtype) && /^[-+]?\d+$/.test(word)) {
    return BigInt(word); // a number would lose digits past 2^53
  }
  const value = words.get(word.toLowerCase()) ?? Number(word);
  if (isIntegral(dtype) ? !Number.isSafeInteger(value) : Number.isNaN(value) && !words.has(word.toLowerCase())) {
    throw new Error(`${name} has the value "${word}", want ${isIntegral(dtype) ? "a whole number" : "a number"}`);
  }
  return value;
}

function parseLists(text: string, name: string): Nested[] {
  const open: Nested[][] = [[]];
  for (const [token] of text.matchAll(/[[\]]|[^\s,;[\]]+/g)) {
    if (token === "[") {
      open.push([]);
    } else {
      const item = token === "]" ? (open.pop() as Nested) : token;
      open.at(-1)?.push(item);
    }
    if (open.length === 0 || open.length > maxDepth) {
      break;
    }
  }
  if (open.length !== 1) {
    throw new Error(`${name} has brackets that do not match, or that nest more than ${maxDepth} deep`);
  }
  return open[0] as Nested[];
}

function shapeOf(item: Nested, name: string): number[] {
  if (typeof item === "string") {
    return [];
  }
  const [first = [], ...others] = item.map((inner) => shapeOf(inner, name));
  const odd = others.find((shape) => String(shape) !== String(first));
  if (odd) {
    throw new Error(`${name} has rows of different sizes: ${formatShape(first)} and ${formatShape(odd)}`);
  }
  return [item.length, ...first];
}

/** Gives what is left of the elements to the last unknown axis. */
function fold(elements: number, { name, shape: declared }: Port): number[] {
  const known = declared.map(Math.abs);
  const open = declared.lastIndexOf(-1);
  const shape = open < 0 ? known : known.with(open, elements / sizeOf(known));
  if (!shape.every(Number.isInteger) || sizeOf(shape) !== elements) {
    throw new Error(`${name} has ${count(elements, "value")}, which do not make ${formatShape(declared)}`);
  }
  return shape;
}

/** As in MATLAB, a semicolon ends a row: "1 2; 3 4". Rows of one element are only a list. */
function bracketRows(text: string): string {
  const rows = /^\s*\[?([^[\]]*;[^[\]]*)\]?\s*$/
    .exec(text)?.[1]
    ?.split(";")
    .map((row) => row.trim());
  return rows?.some((row) => /[\s,]/.test(row)) ? `[[${rows.filter(Boolean).join("],[")}]]` : text;
}

/** Nested lists have the shape that they spell out, less any leading axes of size 1. A flat list takes the input's. */
export function parseLiteral(text: string, port: Port): Literal {
  const items = parseLists(bracketRows(text), port.name);
  const whole = items.length === 1 ? (items[0] as Nested) : items;
  const spelled = shapeOf(whole, port.name);
  const elements = ((items as string[]).flat(maxDepth) as string[]).map((word) => parseElement(word, port));
  const rank = port.shape.length;
  if (spelled.length === 0) {
    return { elements };
  }
  if (spelled.length === 1 && !(rank === 1 && text.includes("["))) {
    return { elements, shape: fold(elements.length, port) };
  }
  if (spelled.length > rank) {
    throw new Error(`${port.name} is typed as ${formatShape(spelled)}, want ${formatShape(port.shape)}`);
  }
  return { elements, shape: [...new Array(rank - spelled.length).fill(1), ...spelled] };
}
