import type { CustomOp } from "./custom.js";
import { ImageFile } from "./document.js";
import { type Guest, Resident } from "./guest.js";
import { Model } from "./model.js";
import { ModelReader, type ModelSource } from "./model-files.js";
import { OCR, type OCRModels } from "./ocr.js";
import type { Signature } from "./program.js";
import { type FileSource, readBytes } from "./source.js";
import type { Tensor, TensorLike } from "./tensor.js";
import type { WasmSource } from "./wasm.js";

/** What `Pir.create` takes. */
export interface InstanceOptions {
  /** The .wasm file, if it is not beside the package's code. */
  wasm?: WasmSource;
}

/** An instance of pir, with a memory of its own. The `Pir` of each of the package's entry points starts one. */
export abstract class Instance {
  readonly #guest: Guest;
  readonly #reader: ModelReader<Uint8Array>;

  /** @internal */
  protected constructor(guest: Guest, hasVision: boolean) {
    this.#guest = guest;
    this.#reader = new ModelReader(readBytes, { withSettings: hasVision });
  }

  /** Opens a model. Unknown ops and missing weights do not stop it: {@link Model.compile} reports them. */
  async load(source: ModelSource): Promise<Model> {
    return new Model(this.#guest, this.#guest.load(await this.#reader.read(source)));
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
  ocr({ det, rec, cls, orientation, ...options }: OCRModels): OCR {
    const handle = (model: Model) => Resident.handleIn(this.#guest, model);
    const optional = { cls: cls && handle(cls), orientation: orientation && handle(orientation) };
    const models = { det: handle(det), rec: handle(rec), ...optional, ...options };
    return new OCR(this.#guest, this.#guest.call("ocr", models));
  }

  /** Opens an image file, such as a TIFF, which browsers cannot decode. It needs an instance with `vision`. */
  async openImage(source: FileSource): Promise<ImageFile> {
    const contents = new Uint8Array(await readBytes(source)); // a copy, since pages are decoded later
    return new ImageFile(this.#guest, this.#guest.call("openImage", contents));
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
