import { Resident } from "./guest.js";
import type { Port, Tensor, TensorLike } from "./tensor.js";

/** The arithmetic of matmuls and dense convolutions. `"int8"` changes results a little. */
export type Precision = "float32" | "int8";

/** What {@link Model.compile} takes. */
export interface SessionOptions {
  /** Values to return in place of the outputs: a variable's name, or a {@link Value.label}. */
  fetch?: string[];
  precision?: Precision;
  /** Runs the ops as they stand, with no folding, fusion or change of layout. */
  unoptimized?: boolean;
  /** Fails a run at the first op that gives a NaN or an infinity. */
  checkNumerics?: boolean;
  /** The most bytes for a run's activations. */
  memoryBudget?: number;
}

/** What every call that runs a model takes. */
export interface RunOptions {
  /** Fails the call with the code "timeout" once it has taken this long. */
  timeoutMs?: number;
}

/** A tensor for each input, by name. */
export type Feeds = Record<string, TensorLike>;

/** One piece of the work of a run. */
export interface Timing {
  /** The {@link Op.id} in the model that was compiled. An op may have several pieces, or none. */
  op: number;
  /** What ran, in words. */
  work: string;
  ms: number;
  flops: number;
}

/** A compiled model, which runs at any input size. */
export class Session extends Resident {
  readonly inputs: readonly Port[] = this.call("inputs");
  readonly outputs: readonly Port[] = this.call("outputs");

  /** Returns the outputs in order. It keeps the thread until then, so a page does well to call it in a worker. */
  run(inputs: Feeds, options?: RunOptions): Tensor[] {
    return this.call("run", inputs, options);
  }

  /** Times one run. Fused work counts for the last op of its group: an `unoptimized` session times each op alone. */
  profile(inputs: Feeds, options?: RunOptions): Timing[] {
    return this.call("profile", inputs, options);
  }
}
