// "paddle-pir/core" has only pir.wasm.
import { checkOptions } from "./error.js";
import { Guest } from "./guest.js";
import { Instance, type InstanceOptions } from "./instance.js";
import { pirWasm } from "./pir-wasm.js";
import { compile } from "./wasm.js";

export * from "./common.js";

/** An instance of pir, without images. */
export class Pir extends Instance {
  /** Starts an instance. */
  static async create(options: InstanceOptions = {}): Promise<Pir> {
    checkOptions(options, ["wasm"]);
    return new Pir(await Guest.start(await compile(options.wasm ?? (await pirWasm()))), false);
  }
}
