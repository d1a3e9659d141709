// Moves between a tensor's typed array and plain numbers.
import type { DType, Tensor, TensorData } from "paddle-pir";

/** An int64 needs a bigint. */
export type Element = number | bigint;

const bits = new Uint32Array(1);
const single = new Float32Array(bits.buffer);

function fromBFloat16(pattern: number): number {
  bits[0] = pattern << 16;
  return single[0] as number;
}

function toBFloat16(value: number): number {
  single[0] = value;
  return ((bits[0] as number) + 0x8000) >>> 16;
}

function fromFloat16(pattern: number): number {
  const [sign, exponent, fraction] = [pattern >> 15 ? -1 : 1, (pattern >> 10) & 31, pattern & 1023];
  if (exponent === 31) {
    return fraction ? NaN : sign * Infinity;
  }
  return sign * (exponent ? 1024 + fraction : fraction) * 2 ** (Math.max(exponent, 1) - 25);
}

function toFloat16(value: number): number {
  if (Number.isNaN(value)) {
    return 0x7e00;
  }
  const magnitude = Math.min(Math.abs(value), 65536);
  const exponent = Math.max(Math.floor(Math.log2(magnitude)), -14);
  return (value < 0 ? 0x8000 : 0) | (((exponent + 14) << 10) + Math.round(magnitude * 2 ** (10 - exponent)));
}

const withZeroImaginary = (values: number[]) => values.flatMap((real) => [real, 0]);

const encoders: Record<Exclude<DType, "int64">, (values: number[]) => TensorData> = {
  float32: (values) => Float32Array.from(values),
  float64: (values) => Float64Array.from(values),
  int8: (values) => Int8Array.from(values),
  int16: (values) => Int16Array.from(values),
  int32: (values) => Int32Array.from(values),
  uint8: (values) => Uint8Array.from(values),
  bool: (values) => Uint8Array.from(values, (value) => Number(value !== 0)),
  float16: (values) => Uint16Array.from(values, toFloat16),
  bfloat16: (values) => Uint16Array.from(values, toBFloat16),
  complex64: (values) => Float32Array.from(withZeroImaginary(values)),
  complex128: (values) => Float64Array.from(withZeroImaginary(values)),
};

export function tensorOf(dtype: DType, shape: number[], elements: Element[]): Tensor {
  const data = dtype === "int64" ? BigInt64Array.from(elements, BigInt) : encoders[dtype](elements.map(Number));
  return { dtype, shape, data };
}

/** The least value of a dtype, and the least that is too great for it. */
const ranges: Partial<Record<DType, [number, number]>> = {
  bool: [0, 2],
  uint8: [0, 2 ** 8],
  int8: [-(2 ** 7), 2 ** 7],
  int16: [-(2 ** 15), 2 ** 15],
  int32: [-(2 ** 31), 2 ** 31],
  int64: [-(2 ** 63), 2 ** 63],
};

/** Whether a dtype has a value, or for floats a finite one next to it. */
export function holds(dtype: DType, element: Element): boolean {
  const [value, range] = [Number(element), ranges[dtype]];
  if (range) {
    return Number.isInteger(value) && element >= range[0] && element < range[1];
  }
  return !Number.isFinite(value) || Number.isFinite(roundTo(dtype, value));
}

/** Returns the nearest value that a float or complex dtype has. */
export function roundTo(dtype: DType, value: number): number {
  if (dtype === "float16" || dtype === "bfloat16") {
    return dtype === "float16" ? fromFloat16(toFloat16(value)) : fromBFloat16(toBFloat16(value));
  }
  return dtype === "float32" || dtype === "complex64" ? Math.fround(value) : value;
}

export function isIntegral(dtype: DType): boolean {
  return /int|bool/.test(dtype);
}

export function isComplex(dtype: DType): boolean {
  return dtype.startsWith("complex");
}

export function sizeOf(shape: number[]): number {
  return shape.reduce((product, size) => product * size, 1);
}

/** Returns the elements of a real tensor, with every digit. */
export function elementsOf(tensor: Tensor): ArrayLike<Element> {
  return tensor.data instanceof BigInt64Array ? tensor.data : numbersOf(tensor);
}

/** Returns the elements as numbers. A complex one is its magnitude. */
export function numbersOf({ dtype, data }: Tensor): ArrayLike<number> {
  if (data instanceof BigInt64Array) {
    return Float64Array.from(data, Number);
  }
  if (isComplex(dtype)) {
    const magnitude = (_: unknown, i: number) => Math.hypot(data[2 * i] as number, data[2 * i + 1] as number);
    return Float64Array.from({ length: data.length / 2 }, magnitude);
  }
  if (data instanceof Uint16Array) {
    return Float32Array.from(data, dtype === "float16" ? fromFloat16 : fromBFloat16);
  }
  return data;
}
