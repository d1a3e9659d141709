import type { Guest, Reply } from "./guest.js";
import { Session, type SessionOptions } from "./session.js";
import type { Port } from "./tensor.js";

export interface ModelInfo {
  /** How the model was saved, as in "PIR JSON version 3". */
  format: string;
  inputs: Port[];
  outputs: Port[];
  /** The number of weights. */
  parameters: number;
  /** How often each op occurs. */
  ops: Record<string, number>;
  /** The ops that cannot run, each with its reason. */
  unsupported: Record<string, string>;
  /** The arithmetic of one run, once every input's shape is known. */
  flops?: number;
}

/** A program and its weights. */
export class Model {
  readonly #guest: Guest;
  readonly #handles: number[];

  /** Use {@link Pir.load}. */
  constructor(guest: Guest, handle: number) {
    this.#guest = guest;
    this.#handles = [handle];
  }

  #call(call: string, fields: object = {}): Reply {
    return this.#guest.call({ call, handles: this.#handles, ...fields });
  }

  info(): ModelInfo {
    return this.#call("describe").report as ModelInfo;
  }

  /** Returns the text form. */
  print(): string {
    return this.#call("print").text;
  }

  /** Fixes the shapes of inputs, infers every type again, and returns the outputs. Sessions then refuse other sizes. */
  infer(shapes: Record<string, number[]>): Port[] {
    return this.#call("infer", { inputs: Object.entries(shapes).map(([name, shape]) => ({ name, shape })) }).outputs;
  }

  /** Rewrites the program with passes, in order. After an error it is as it was. */
  apply(...passes: string[]): void {
    this.#call("apply", { passes });
  }

  /** Returns the files of the model, by name, in the format that `name` ends in: .json, .pdmodel or .pir. */
  convert(name: string): Record<string, Uint8Array> {
    return Object.fromEntries(this.#call("convert", { path: name }).arrays.map((file) => [file.name, file.bytes]));
  }

  /** Returns a session, which outlives the model and does not see later changes to it. */
  compile(options: SessionOptions = {}): Session {
    return new Session(this.#guest, this.#call("compile", { options }));
  }

  /** Frees the model's memory for other models. */
  dispose(): void {
    this.#guest.dispose(this.#handles);
  }
}
