import { badInput } from "../error.js";
import { type ModelFiles, ModelReader, type ModelSource } from "../model-files.js";
import { type Contents, readContents } from "../source.js";
import type { Part, Parts, Settings } from "./service.js";
import type { Thread } from "./thread.js";

const forOCR = ["det", "rec", "cls", "orientation"] as const;
const forStructure = ["layout", "table"] as const;
export const partNames = [...forOCR, ...forStructure];

/** A pool's models. Their files are kept, for a worker that takes the place of one that has ended. */
export class Models {
  readonly #wasm: WebAssembly.Module;
  readonly #files: Map<Part, ModelFiles<Contents>>;
  readonly #settings: Settings;

  constructor(wasm: WebAssembly.Module, files: Map<Part, ModelFiles<Contents>>, settings: Settings) {
    this.#wasm = wasm;
    this.#files = files;
    this.#settings = settings;
  }

  static async read(sources: Partial<Record<Part, ModelSource>>): Promise<Map<Part, ModelFiles<Contents>>> {
    if (!sources.det || !sources.rec) {
      throw badInput("a pool needs the models det and rec");
    }
    const reader = new ModelReader(readContents, { withSettings: true });
    const given = partNames.filter((part) => sources[part] !== undefined);
    const read = async (part: Part) => [part, await reader.read(sources[part] as ModelSource)] as const;
    return new Map(await Promise.all(given.map(read)));
  }

  /** Starts pir in a worker, unless it runs there already. */
  async start(thread: Thread): Promise<void> {
    if (!thread.has.models) {
      await thread.call("start", this.#wasm, await this.#send(thread, forOCR), this.#settings);
      thread.has.models = true;
    }
  }

  /** Adds the models that only parsing needs. */
  async addStructure(thread: Thread): Promise<void> {
    if (!thread.has.structure) {
      await thread.call("loadStructure", await this.#send(thread, forStructure), this.#settings);
      thread.has.structure = true;
    }
  }

  async #send(thread: Thread, wanted: readonly Part[]): Promise<Parts> {
    const parts: Parts = {};
    for (const [part, files] of this.#files) {
      if (wanted.includes(part)) {
        const parcels = [];
        for (const [name, contents] of Object.entries(files)) {
          parcels.push([name, await thread.send(contents)]);
        }
        parts[part] = Object.fromEntries(parcels);
      }
    }
    return parts;
  }
}
