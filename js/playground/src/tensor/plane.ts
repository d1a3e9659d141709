import type { Tensor } from "paddle-pir";
import { isComplex, sizeOf } from "./elements.ts";

/** How a tensor is cut into matrices. Axes of size 1 do not count. */
export interface Planes {
  rows: number;
  columns: number;
  count: number;
}

export function planesOf(shape: number[]): Planes {
  const sizes = shape.filter((size) => size !== 1);
  return { rows: sizes.at(-2) ?? 1, columns: sizes.at(-1) ?? 1, count: sizeOf(sizes.slice(0, -2)) };
}

export function planeAt({ dtype, shape, data }: Tensor, plane: number): Tensor {
  const { rows, columns } = planesOf(shape);
  const length = rows * columns * (isComplex(dtype) ? 2 : 1);
  return { dtype, shape: [rows, columns], data: data.subarray(plane * length, (plane + 1) * length) };
}

/** Writes a plane's place as NumPy would index it: "[0, 5, :, :]". */
export function subscriptOf(shape: number[], plane: number): string {
  const spanned = [...shape.keys()].filter((axis) => shape[axis] !== 1).slice(-2);
  const fixed = shape.map((size, axis) => (spanned.includes(axis) ? 1 : size));
  const indexAlong = (size: number, axis: number) => Math.floor(plane / sizeOf(fixed.slice(axis + 1))) % size;
  return `[${fixed.map((size, axis) => (spanned.includes(axis) ? ":" : indexAlong(size, axis))).join(", ")}]`;
}
