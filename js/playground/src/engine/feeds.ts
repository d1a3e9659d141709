// Makes a model's inputs from typed values, or at random.
import type { Port, Tensor } from "paddle-pir";
import { count, formatShape } from "../program/format.ts";
import { isIntegral, numbersOf, sizeOf, tensorOf } from "../tensor/elements.ts";

export type Feeds = Record<string, Tensor>;

/** What an unknown size becomes, but for the batch, which is 1. Detectors want a multiple of 32. */
const defaultSize = 64;
const maxElements = 1 << 25;

export function settle(shape: number[]): number[] {
  return shape.map((size, axis) => (size >= 0 ? size : axis === 0 ? 1 : defaultSize));
}

function filled({ name, dtype, shape }: Port, element: () => number): Tensor {
  const settled = settle(shape);
  if (sizeOf(settled) > maxElements) {
    throw new Error(`${name} is ${formatShape(settled)}, want at most ${count(maxElements, "element")}`);
  }
  return tensorOf(dtype, settled, Array.from({ length: sizeOf(settled) }, element));
}

/** Integers are often indices, so they are 0 or 1. */
function random(port: Port): Tensor {
  return filled(port, isIntegral(port.dtype) ? () => Math.round(Math.random()) : () => 2 * Math.random() - 1);
}

const words = new Map(Object.entries({ true: 1, false: 0, nan: NaN, inf: Infinity, "-inf": -Infinity }));

function parseElement(word: string, { name, dtype }: Port): number {
  const value = words.get(word.toLowerCase()) ?? Number(word);
  if (isIntegral(dtype) ? !Number.isInteger(value) : Number.isNaN(value) && !words.has(word.toLowerCase())) {
    throw new Error(`${name} has the value "${word}", want ${isIntegral(dtype) ? "a whole number" : "a number"}`);
  }
  return value;
}

/** Returns the sizes that brackets spell out, as in [[1, 2], [3, 4]], if they are of the given rank. */
function nestedShape(text: string, rank: number, elements: number): number[] | undefined {
  const lists: number[] = [];
  let depth = 0;
  for (const bracket of text.match(/[[\]]/g) ?? []) {
    depth += bracket === "[" ? 1 : -1;
    if (bracket === "[") {
      lists[depth - 1] = (lists[depth - 1] ?? 0) + 1;
    }
  }
  return lists.length === rank ? lists.map((n, axis) => (lists[axis + 1] ?? elements) / n) : undefined;
}

/** Gives what is left of the elements to the last unknown axis. */
function flatShape(declared: number[], elements: number): number[] {
  const known = declared.map(Math.abs);
  const open = declared.lastIndexOf(-1);
  return open < 0 ? known : known.with(open, elements / sizeOf(known));
}

function typed(port: Port, text: string): Tensor {
  const values = (text.match(/[^\s,;[\]]+/g) ?? []).map((word) => parseElement(word, port));
  if (values.length === 1 && !text.includes("[")) {
    return filled(port, () => values[0] as number);
  }
  const shape = nestedShape(text, port.shape.length, values.length) ?? flatShape(port.shape, values.length);
  if (!shape.every(Number.isInteger) || sizeOf(shape) !== values.length) {
    throw new Error(`${port.name} has ${count(values.length, "value")}, which do not make ${formatShape(port.shape)}`);
  }
  return tensorOf(port.dtype, shape, values);
}

/** An input for which nothing is typed is random. */
export function makeFeeds(inputs: readonly Port[], texts: Map<string, string> = new Map()): Feeds {
  const feed = (port: Port, text = "") => (text.trim() ? typed(port, text) : random(port));
  return Object.fromEntries(inputs.map((port) => [port.name, feed(port, texts.get(port.name))]));
}

/** Takes each input from an archive, in the model's dtype where NumPy's default is a wider one. */
export function pickFeeds(inputs: readonly Port[], arrays: Feeds, file: string): Feeds {
  const pick = ({ name, dtype }: Port) => {
    const array = Object.hasOwn(arrays, name) ? arrays[name] : undefined;
    if (!array) {
      throw new Error(`${file} has no array "${name}", only: ${Object.keys(arrays).join(", ")}`);
    }
    const converts = ["float64 float32", "int64 int32", "int32 int64"].includes(`${array.dtype} ${dtype}`);
    return converts ? { ...array, ...tensorOf(dtype, array.shape, Array.from(numbersOf(array))) } : array;
  };
  return Object.fromEntries(inputs.map((port) => [port.name, pick(port)]));
}
