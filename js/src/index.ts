import { Guest, type WasmSource } from "./guest.js";
import { Model } from "./model.js";
import { type FileSource, type ModelSource, readFile, readModel } from "./source.js";
import { fromWire, type Tensor } from "./tensor.js";

export { type ErrorCode, PirError } from "./error.js";
export type { WasmSource } from "./guest.js";
export type { Model, ModelInfo } from "./model.js";
export { type Line, OCR, type OCRModels, type OCROptions, type Picture } from "./ocr.js";
export type { RunOptions, Session, SessionOptions } from "./session.js";
export type { FileSource, ModelSource } from "./source.js";
export type { DType, Port, Tensor, TensorData, TensorLike } from "./tensor.js";

/** An instance of pir, with a memory of its own. */
export class Pir {
  readonly #guest: Guest;

  private constructor(guest: Guest) {
    this.#guest = guest;
  }

  /** Starts an instance. */
  static async create(wasm: WasmSource = new URL("./pir.wasm", import.meta.url)): Promise<Pir> {
    return new Pir(await Guest.start(wasm));
  }

  async load(source: ModelSource): Promise<Model> {
    const files = await readModel(source, [".pdiparams"]);
    return new Model(this.#guest, this.#guest.call({ call: "load", ...files }).handle);
  }

  /** Returns the arrays of a NumPy .npz file, by name. */
  async readNPZ(source: FileSource): Promise<Record<string, Tensor>> {
    const { arrays } = this.#guest.call({ call: "npz", arrays: [await readFile("arrays.npz", source)] });
    return Object.fromEntries(arrays.map((array) => [array.name, fromWire(array)]));
  }
}
