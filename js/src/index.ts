// "paddle-pir" chooses its .wasm file as it runs, so a bundler ships both. The other entry points have one each.
import { checkOptions } from "./error.js";
import { Guest } from "./guest.js";
import { Instance, type InstanceOptions } from "./instance.js";
import { ocrWasm } from "./ocr-wasm.js";
import { pirWasm } from "./pir-wasm.js";
import { compile } from "./wasm.js";

export * from "./common.js";
export * from "./pool/index.js";

/** What {@link Pir.create} takes. */
export interface PirOptions extends InstanceOptions {
  /** Loads ocr.wasm in place of pir.wasm. It is larger, and adds {@link Model.predictor} and {@link Instance.ocr}. */
  vision?: boolean;
}

/** An instance of pir, with or without images. */
export class Pir extends Instance {
  /** Starts an instance. */
  static async create(options: PirOptions = {}): Promise<Pir> {
    checkOptions(options, ["vision", "wasm"]);
    const { vision = false } = options;
    const wasm = options.wasm ?? (await (vision ? ocrWasm() : pirWasm()));
    return new Pir(await Guest.start(await compile(wasm)), vision);
  }
}
