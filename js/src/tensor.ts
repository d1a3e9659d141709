/** The array that holds each dtype. For an array without a dtype, the first that fits is meant. */
const arrayTypes = {
  float32: Float32Array,
  float64: Float64Array,
  int8: Int8Array,
  int16: Int16Array,
  int32: Int32Array,
  int64: BigInt64Array,
  uint8: Uint8Array,
  bool: Uint8Array,
  float16: Uint16Array,
  bfloat16: Uint16Array,
  complex64: Float32Array,
  complex128: Float64Array,
};

/** The type of a tensor's elements. */
export type DType = keyof typeof arrayTypes;

/** Elements in row-major order. A 16-bit float is its bits, and a complex number is two elements. */
export type TensorData =
  Float32Array | Float64Array | Int8Array | Int16Array | Int32Array | BigInt64Array | Uint8Array | Uint16Array;

/** A dense tensor. It is a copy, which pir does not keep. */
export interface Tensor {
  dtype: DType;
  shape: number[];
  data: TensorData;
  /** The offsets of sequences, for Paddle's LoD tensors. */
  lod?: number[][];
}

/** A tensor whose dtype may be left to its array. */
export type TensorLike = Omit<Tensor, "dtype"> & { dtype?: DType };

/** An unknown dimension is -1. */
export interface TensorType {
  dtype: DType;
  shape: number[];
}

/** An input or an output of a model. One that could not be inferred has the dtype "undefined". */
export interface Port extends TensorType {
  name: string;
}

/** A tensor as it crosses. */
interface RawTensor extends Omit<Tensor, "data"> {
  bytes: Uint8Array;
}

export function bytesOf(view: ArrayBufferView): Uint8Array {
  return new Uint8Array(view.buffer, view.byteOffset, view.byteLength);
}

export function fromTensor(tensor: TensorLike): RawTensor {
  const { shape, data, lod } = tensor ?? {};
  if (!ArrayBuffer.isView(data) || !Array.isArray(shape)) {
    throw new TypeError("a tensor must be { shape: whole numbers, data: a typed array }");
  }
  // By tag, since an array from another realm is no instance of this one's class.
  const kind = data[Symbol.toStringTag];
  const fitting = (Object.keys(arrayTypes) as DType[]).filter((dtype) => arrayTypes[dtype].name === kind);
  const dtype = tensor.dtype ?? fitting[0];
  if (!dtype || !fitting.includes(dtype)) {
    throw new TypeError(`a ${kind} cannot hold ${dtype ?? "a tensor"}`);
  }
  return { dtype, shape, lod, bytes: bytesOf(data) };
}

export function toTensor({ bytes, ...rest }: RawTensor): Tensor {
  return { ...rest, data: new arrayTypes[rest.dtype](bytes.buffer as ArrayBuffer) };
}
