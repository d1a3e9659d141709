// Makes a model's inputs from typed values, from arrays, or at random.
import type { Port, Tensor } from "paddle-pir";
import { count, formatShape } from "../program/format.ts";
import { type Element, elementsOf, holds, isComplex, isIntegral, sizeOf, tensorOf } from "../tensor/elements.ts";
import { parseLiteral } from "./typed.ts";

export type Feeds = Record<string, Tensor>;

/** Inputs, with whatever about them the user might not expect. */
export interface Prepared {
  feeds: Feeds;
  notes: string[];
}

/** What an unknown size becomes, but for the batch, which is 1. Detectors want a multiple of 32. */
const defaultSize = 64;
const maxElements = 1 << 25;

export function settle(shape: number[]): number[] {
  return shape.map((size, axis) => (size >= 0 ? size : axis === 0 ? 1 : defaultSize));
}

/** A typed array would wrap a value that it cannot hold. */
function checked({ name, dtype }: Port, shape: number[], elements: Element[]): Tensor {
  const misfit = elements.find((element) => !holds(dtype, element));
  if (misfit !== undefined) {
    throw new Error(`${name} has the value ${misfit}, which ${dtype} cannot hold`);
  }
  return tensorOf(dtype, shape, elements);
}

function filled(port: Port, element: () => Element): Tensor {
  const shape = settle(port.shape);
  if (sizeOf(shape) > maxElements) {
    throw new Error(`${port.name} is ${formatShape(shape)}, want at most ${count(maxElements, "element")}`);
  }
  return checked(port, shape, Array.from({ length: sizeOf(shape) }, element));
}

/** Integers are often indices, so they are 0 or 1. */
function random(port: Port): Tensor {
  return filled(port, isIntegral(port.dtype) ? () => Math.round(Math.random()) : () => 2 * Math.random() - 1);
}

function prepare(inputs: readonly Port[], feed: (port: Port, note: (text: string) => void) => Tensor): Prepared {
  const notes: string[] = [];
  const entries = inputs.map((port) => {
    const note = (text: string) => notes.push(`${port.name} ${text}.`);
    const tensor = feed(port, note);
    // Like Paddle, pir runs at any size that the ops accept.
    if (port.shape.some((size, axis) => size >= 0 && size !== tensor.shape[axis])) {
      note(`is ${formatShape(tensor.shape)}, where the program has ${formatShape(port.shape)}`);
    }
    return [port.name, tensor];
  });
  return { feeds: Object.fromEntries(entries), notes };
}

export function randomFeeds(inputs: readonly Port[]): Prepared {
  return { ...prepare(inputs, random), notes: inputs.length > 0 ? ["The inputs are random."] : [] };
}

export function typedFeeds(inputs: readonly Port[], texts: Map<string, string>): Prepared {
  return prepare(inputs, (port, note) => {
    const text = texts.get(port.name) ?? "";
    if (!text.trim()) {
      note("is random, since its field is blank");
      return random(port);
    }
    const { elements, shape } = parseLiteral(text, port);
    return shape ? checked(port, shape, elements) : filled(port, () => elements[0] as Element);
  });
}

/** Takes each input from the arrays of some files, and converts it to the model's dtype. */
export function arrayFeeds(inputs: readonly Port[], arrays: Map<string, Tensor>, files: string): Prepared {
  const sole = inputs.length === 1 && arrays.size === 1 ? [...arrays.values()][0] : undefined;
  return prepare(inputs, (port, note) => {
    const array = arrays.get(port.name) ?? sole;
    if (!array) {
      throw new Error(`${files} has no array "${port.name}", only: ${[...arrays.keys()].join(", ")}`);
    }
    if (array.dtype === port.dtype || isComplex(array.dtype)) {
      return array;
    }
    note(`was converted from ${array.dtype} to ${port.dtype}`);
    return { ...array, ...checked(port, array.shape, Array.from(elementsOf(array))) };
  });
}
