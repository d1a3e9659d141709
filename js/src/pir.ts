import type { CustomOp } from "./custom.js";
import { ImageFile } from "./document.js";
import { Guest, Resident, type WasmSource } from "./guest.js";
import { Model } from "./model.js";
import { OCR, type OCRModels } from "./ocr.js";
import type { Signature } from "./program.js";
import { type FileSource, type ModelSource, readBytes, readModel } from "./source.js";
import type { Tensor, TensorLike } from "./tensor.js";

/** What {@link Pir.create} takes. */
export interface PirOptions {
  /** Loads ocr.wasm in place of pir.wasm. It is larger, and adds {@link Model.predictor} and {@link Pir.ocr}. */
  vision?: boolean;
  /** That file, if it is not beside the package's code. */
  wasm?: WasmSource;
}

/** An instance of pir, with a memory of its own. */
export class Pir {
  readonly #guest: Guest;
  /** The extensions of the files that are looked for beside a graph file. */
  readonly #beside: string[];

  private constructor(guest: Guest, beside: string[]) {
    this.#guest = guest;
    this.#beside = beside;
  }

  /** Starts an instance. */
  static async create({ vision, wasm }: PirOptions = {}): Promise<Pir> {
    // Bundlers find the files only if their names are spelled out.
    wasm ??= vision ? new URL("./ocr.wasm", import.meta.url) : new URL("./pir.wasm", import.meta.url);
    return new Pir(await Guest.start(wasm), vision ? [".pdiparams", ".yml"] : [".pdiparams"]);
  }

  /** Opens a model. Unknown ops and missing weights do not stop it: {@link Model.compile} reports them. */
  async load(source: ModelSource): Promise<Model> {
    const files = await readModel(source, this.#beside);
    const path = files.length === 1 ? files[0]?.[0] : ".";
    return new Model(this.#guest, this.#guest.call("load", Object.fromEntries(files), path));
  }

  /** Reads the text form. To give it weights, use {@link Model.edit}. */
  parse(text: string): Model {
    return new Model(this.#guest, this.#guest.call("parse", text));
  }

  /** Declares ops for the models that are loaded or parsed from now on. Each replaces an earlier one of its name. */
  define<const Inputs extends string[]>(...ops: { [I in keyof Inputs]: CustomOp<Inputs[I]> }): void {
    this.#guest.call("define", ops);
  }

  /** Returns the built-in and the defined ops. */
  registry(): Signature[] {
    return this.#guest.call("registry");
  }

  /** Returns the names that {@link Model.apply} takes. */
  passes(): string[] {
    return this.#guest.call("passes");
  }

  /** Compiles models into a pipeline that reads text. It needs an instance with `vision`. */
  ocr({ det, rec, cls, dictionary }: OCRModels): OCR {
    const handle = (model: Model) => Resident.handleIn(this.#guest, model);
    const models = { det: handle(det), rec: handle(rec), cls: cls && handle(cls), dictionary };
    return new OCR(this.#guest, this.#guest.call("ocr", models));
  }

  /** Opens an image file, such as a TIFF, which browsers cannot decode. It needs an instance with `vision`. */
  async openImage(source: FileSource): Promise<ImageFile> {
    return new ImageFile(this.#guest, this.#guest.call("openImage", await readBytes(source)));
  }

  /** Returns the arrays of a NumPy .npz file, by name. */
  async readNPZ(source: FileSource): Promise<Record<string, Tensor>> {
    return this.#guest.call("readNPZ", await readBytes(source));
  }

  /** Returns the array of a NumPy .npy file. */
  async readNPY(source: FileSource): Promise<Tensor> {
    return this.#guest.call("readNPY", await readBytes(source));
  }

  /** Returns the bytes of a NumPy .npz file that holds the tensors. */
  writeNPZ(tensors: Record<string, TensorLike>): Uint8Array {
    return this.#guest.call("writeNPZ", Object.keys(tensors), Object.values(tensors));
  }
}
