import { Guest, type WasmSource } from "./guest.js";
import type { RunOptions } from "./session.js";
import { type ModelSource, readModel } from "./source.js";
import { bytesOf } from "./tensor.js";

/** Each model comes with its .yml file, if it has one. */
export interface OCRModels {
  /** Finds text. */
  det: ModelSource;
  /** Reads it. */
  rec: ModelSource;
  /** Tells which lines are upside down. */
  cls?: ModelSource;
  /** Takes the place of the dictionary in the .yml of `rec`. */
  dictionary?: string[];
}

/** What is left out is as in the paddleocr package. */
export interface OCROptions extends RunOptions {
  minSide?: number;
  maxSide?: number;
  threshold?: number;
  boxThreshold?: number;
  unclipRatio?: number;
  minScore?: number;
}

/** RGBA bytes, as in an ImageData. */
export interface Picture {
  width: number;
  height: number;
  data: Uint8ClampedArray | Uint8Array;
}

export interface Line {
  text: string;
  score: number;
  /** Four corners, clockwise from the top left. */
  box: [x: number, y: number][];
}

/** Finds the lines of text in a picture and reads them. It has an instance of its own, from a larger .wasm file. */
export class OCR {
  readonly #guest: Guest;
  readonly #handles: number[];

  private constructor(guest: Guest, handles: number[]) {
    this.#guest = guest;
    this.#handles = handles;
  }

  static async create(
    { det, rec, cls, dictionary }: OCRModels,
    wasm: WasmSource = new URL("./ocr.wasm", import.meta.url),
  ): Promise<OCR> {
    const parts = [
      { call: "finder", source: det },
      { call: "reader", source: rec, labels: dictionary },
      ...(cls ? [{ call: "turner", source: cls }] : []),
    ];
    const [guest, ...requests] = await Promise.all([
      Guest.start(wasm),
      ...parts.map(async ({ source, ...part }) => ({ ...part, ...(await readModel(source, [".pdiparams", ".yml"])) })),
    ]);
    return new OCR(
      guest,
      requests.map((request) => guest.call(request).handle),
    );
  }

  /** Returns the lines in reading order. */
  read({ width, height, data }: Picture, { timeoutMs, ...settings }: OCROptions = {}): Line[] {
    const pixels = { name: "picture", dtype: "uint8" as const, shape: [height, width, 4], bytes: bytesOf(data) };
    const request = { call: "ocr", handles: this.#handles, arrays: [pixels], settings, timeoutMs };
    return this.#guest.call(request).report as Line[];
  }

  /** Lets go of the models. */
  dispose(): void {
    this.#guest.dispose(this.#handles);
  }
}
