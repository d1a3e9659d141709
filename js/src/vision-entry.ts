// "paddle-pir/vision" has only ocr.wasm.
import { checkOptions } from "./error.js";
import { Guest } from "./guest.js";
import { Instance, type InstanceOptions } from "./instance.js";
import { ocrWasm } from "./ocr-wasm.js";
import { compile } from "./wasm.js";

export * from "./common.js";
export * from "./pool/index.js";

/** An instance of pir, with images and OCR. */
export class Pir extends Instance {
  /** Starts an instance. */
  static async create(options: InstanceOptions = {}): Promise<Pir> {
    checkOptions(options, ["wasm"]);
    return new Pir(await Guest.start(await compile(options.wasm ?? (await ocrWasm()))), true);
  }
}
