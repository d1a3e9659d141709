import type { ParsedPage } from "./document.js";
import { Resident } from "./guest.js";
import type { Model } from "./model.js";
import type { RunOptions } from "./session.js";
import { type Line, type Picture, type Predictor, pixelsOf } from "./vision.js";

/** What {@link Pir.ocr} takes. */
export interface OCRModels {
  /** The text detector. */
  det: Model;
  /** The text recognizer. */
  rec: Model;
  /** The orientation classifier, which tells which lines are upside down. */
  cls?: Model;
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
  /** Is told when the lines have been found, and as each has been read. A throw ends the call. */
  onProgress?: (read: number, found: number) => void;
}

/** The models that help {@link OCR.parse}. Without them it still finds paragraphs, headings and most tables, but no figures. */
export interface ParseOptions extends OCROptions {
  layout?: Predictor;
  table?: Predictor;
}

/** Finds the lines of text in an image and reads them. */
export class OCR extends Resident {
  /** Returns the lines in reading order. */
  read(image: Picture, options?: OCROptions): Line[] {
    return this.call("read", pixelsOf(image), options);
  }

  /** Reads a page and finds its structure. */
  parse(image: Picture, { layout, table, ...options }: ParseOptions = {}): ParsedPage {
    const models = { layout: layout && this.handleOf(layout), table: table && this.handleOf(table) };
    return this.call("parsePage", pixelsOf(image), models, options);
  }
}
