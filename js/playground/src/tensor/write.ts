import type { DType, Tensor } from "paddle-pir";
import { elementsOf, isComplex, isIntegral, roundTo } from "./elements.ts";

/** Writes the fewest digits that stand for a value in its dtype, as NumPy does. */
function writeFloat(dtype: DType, value: number): string {
  if (!Number.isFinite(value) || Number.isSafeInteger(value)) {
    return Object.is(value, -0) ? "-0" : String(value);
  }
  let digits = 1;
  while (roundTo(dtype, Number(value.toPrecision(digits))) !== value) {
    digits++;
  }
  const shortest = Number(value.toPrecision(digits));
  return Math.abs(value) < 1e-4 || Math.abs(value) >= 1e16 ? shortest.toExponential() : String(shortest);
}

/** Returns a function that writes an element of a tensor in full, given its place. */
export function writerOf(tensor: Tensor): (i: number) => string {
  const { dtype, data } = tensor;
  if (isIntegral(dtype)) {
    return (i) => String(dtype === "bool" ? data[i] !== 0 : data[i]);
  }
  if (isComplex(dtype)) {
    const part = (i: number) => writeFloat(dtype, data[i] as number);
    return (i) => `${part(2 * i)}+${part(2 * i + 1)}i`.replace("+-", "-");
  }
  const values = elementsOf(tensor);
  return (i) => writeFloat(dtype, values[i] as number);
}
