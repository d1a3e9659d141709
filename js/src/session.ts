import type { Guest, Reply } from "./guest.js";
import { fromWire, type Port, type Tensor, type TensorLike, toWire } from "./tensor.js";

export interface SessionOptions {
  /** Values to return in place of the outputs: a variable's name, or %N as {@link Model.print} shows it. */
  fetch?: string[];
  /** Runs the ops as they stand, with no folding, fusion or change of layout. */
  unoptimized?: boolean;
  /** Fails a run at the first op that gives a NaN or an infinity. */
  checkNumerics?: boolean;
  /** The most bytes for a run's activations. */
  memoryBudget?: number;
}

export interface RunOptions {
  /** Fails the call with the code "timeout" once it has taken this long. */
  timeoutMs?: number;
}

/** A compiled model, which runs at any input size. */
export class Session {
  readonly inputs: readonly Port[];
  readonly outputs: readonly Port[];
  readonly #guest: Guest;
  readonly #handles: number[];

  /** Use {@link Model.compile}. */
  constructor(guest: Guest, compiled: Reply) {
    this.#guest = guest;
    this.#handles = [compiled.handle];
    this.inputs = compiled.inputs;
    this.outputs = compiled.outputs;
  }

  /** Returns the outputs in order. It keeps the thread until then, so a page does well to call it in a worker. */
  run(inputs: Record<string, TensorLike>, { timeoutMs }: RunOptions = {}): Tensor[] {
    const arrays = Object.entries(inputs).map(([name, tensor]) => toWire(name, tensor));
    return this.#guest.call({ call: "run", handles: this.#handles, arrays, timeoutMs }).arrays.map(fromWire);
  }

  /** Frees the session's memory for other models. */
  dispose(): void {
    this.#guest.dispose(this.#handles);
  }
}
