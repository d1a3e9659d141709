import type { Block, ImagePage, Page, ParsedPage } from "../document.js";
import { within } from "../error.js";
import { Guest, type Handle } from "../guest.js";
import type { OCRModels, ScanOptions } from "../ocr.js";
import { readBytes } from "../source.js";
import type { Line } from "../vision.js";
import { compile } from "../wasm.js";

/** Bytes that a worker has been sent, by the number under which it keeps them. */
export type Parcel = number;

export type Part = "det" | "rec" | "cls" | "orientation" | "layout" | "table";

/** What is sent of each model. */
export type Parts = Partial<Record<Part, Record<string, Parcel>>>;

export type Settings = Pick<OCRModels, "dictionary" | "precision">;

/** The size of an image that is already decoded. */
export type Frame = Omit<ImagePage, "data" | "dpi"> & Partial<Pick<ImagePage, "dpi">>;

/** What parsing keeps of a file's earlier pages. Only Go looks inside. */
export type History = object;

function about<Result>(part: string, work: () => Result): Result {
  try {
    return work();
  } catch (error) {
    throw within(part, error);
  }
}

/** What a pool can ask of a worker: the stages of wasm/bridge/stages.go. A worker has one input open, and one page of that. */
export class Service {
  #guest!: Guest;
  #ocr!: Handle;
  #structure: { layout?: Handle; table?: Handle } = {};
  readonly #parcels = new Map<Parcel, Uint8Array>();
  #input?: { file: Handle } | { pixels: Frame & { data: Uint8Array } };
  #scan?: Handle;

  /** Takes a piece of a parcel that has `size` bytes in all. */
  receive(parcel: Parcel, size: number, offset: number, piece: Uint8Array): void {
    if (offset === 0) {
      this.#parcels.set(parcel, new Uint8Array(size));
    }
    this.#parcels.get(parcel)?.set(piece, offset);
  }

  async receiveBlob(parcel: Parcel, blob: Blob): Promise<void> {
    this.#parcels.set(parcel, await readBytes(blob));
  }

  /** Fetches the module for all the workers. Chromium would stall the page for a third of a second. */
  compile(url: string): Promise<WebAssembly.Module> {
    return compile(url);
  }

  async start(wasm: WebAssembly.Module, parts: Parts, settings: Settings): Promise<void> {
    this.#guest = await Guest.start(wasm);
    this.#ocr = this.#withModels(parts, (models) => this.#guest.call("ocr", { ...models, ...settings }));
  }

  loadStructure(parts: Parts, { precision }: Settings): void {
    this.#structure = this.#withModels(parts, ({ layout, table }) => {
      const compile = (part: Part, model: Handle | undefined, task: string) =>
        model && about(part, () => this.#guest.call<Handle>("predictor", model, { task, precision }));
      return { layout: compile("layout", layout, "detect"), table: compile("table", table, "table") };
    });
    this.#guest.call("checkStructure", this.#structure);
  }

  /** Returns the RGBA bytes of a bitmap. */
  rasterize(bitmap: ImageBitmap): Uint8Array {
    const { width, height } = bitmap;
    const canvas = new OffscreenCanvas(width, height).getContext("2d", { willReadFrequently: true });
    canvas?.drawImage(bitmap, 0, 0);
    bitmap.close();
    if (!canvas) {
      throw new Error(`this browser has no canvas of ${width} by ${height} pixels`);
    }
    return new Uint8Array(canvas.getImageData(0, 0, width, height).data.buffer);
  }

  /** Opens a file or, with a frame, RGBA bytes. It returns the number of pages. */
  openInput(parcel: Parcel, frame?: Frame): number {
    const data = this.#take(parcel);
    this.#closeInput();
    this.#input = frame ? { pixels: { ...frame, data } } : { file: this.#guest.call("openImage", data) };
    return "file" in this.#input ? this.#guest.call("pageCount", this.#input.file) : 1;
  }

  openPage(number: number, options: ScanOptions): void {
    this.#closePage();
    this.#scan =
      this.#input && "file" in this.#input
        ? this.#guest.call("scanFile", this.#ocr, this.#input.file, number, options)
        : this.#guest.call("scanPixels", this.#ocr, this.#input?.pixels, options);
  }

  /** Returns the size of the page, and the turn with which to search it first. */
  survey(): { pixels: number; tiles: number; turn: number } {
    return this.#guest.call("survey", this.#scan);
  }

  detect(tile: number, turn: number): Uint8Array {
    return this.#guest.call("detect", this.#scan, tile, turn);
  }

  find(maps: Parcel[]): Page {
    const scores = maps.map((parcel) => this.#take(parcel));
    return this.#guest.call("find", this.#scan, scores);
  }

  recognize(line: Line): Line {
    return this.#guest.call("recognize", this.#scan, line);
  }

  finish(page: Page): Page {
    return this.#guest.call("finish", this.#scan, page);
  }

  analyze(page: Page, before: History): ParsedPage & { history: History } {
    return this.#guest.call("analyze", this.#scan, page, this.#structure, before);
  }

  markdown(pages: Block[][]): string {
    return this.#guest.call("markdown", pages);
  }

  #take(parcel: Parcel): Uint8Array {
    const bytes = this.#parcels.get(parcel) as Uint8Array;
    this.#parcels.delete(parcel);
    return bytes;
  }

  /** What is compiled from the models does not need them afterwards. */
  #withModels<Compiled>(parts: Parts, compile: (models: Partial<Record<Part, Handle>>) => Compiled): Compiled {
    const models = Object.entries(parts).map(([part, parcels]) => {
      const files = Object.entries(parcels).map(([name, parcel]) => [name, this.#take(parcel)]);
      return [part, about(part, () => this.#guest.load(Object.fromEntries(files)))] as const;
    });
    const compiled = compile(Object.fromEntries(models));
    for (const [, model] of models) {
      this.#guest.dispose(model);
    }
    return compiled;
  }

  #closeInput(): void {
    this.#closePage();
    if (this.#input && "file" in this.#input) {
      this.#guest.dispose(this.#input.file);
    }
    this.#input = undefined;
  }

  #closePage(): void {
    if (this.#scan !== undefined) {
      this.#guest.dispose(this.#scan);
    }
    this.#scan = undefined;
  }
}
