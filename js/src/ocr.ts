import { type Page, type ParsedPage, pagePixelsOf } from "./document.js";
import { Resident } from "./guest.js";
import type { Model } from "./model.js";
import type { Precision, RunOptions } from "./session.js";
import type { Line, Picture, Predictor } from "./vision.js";

/** What {@link Instance.ocr} takes. */
export interface OCRModels<Part = Model> {
  /** The text detector. */
  det: Part;
  /** The text recognizer. */
  rec: Part;
  /** The orientation classifier for lines, which tells which are upside down on their page. */
  cls?: Part;
  /** The orientation classifier for pages. Without it, the text decides how a page is turned. */
  orientation?: Part;
  /** Takes the place of the dictionary in the .yml of `rec`. */
  dictionary?: string[];
  precision?: Precision;
}

/** How text is found. The defaults are in brackets. */
export interface ScanOptions {
  /** The length to which an image's short side is raised for the detector (64). */
  minSide?: number;
  /** The length to which its long side is then held (none: a large image is searched in tiles). */
  maxSide?: number;
  /** The score above which a pixel is text (0.3). */
  threshold?: number;
  /** The least mean score of a box (0.6, or 0.4 if it reads without doubt). */
  boxThreshold?: number;
  /** Sets the margin around text (1.5). */
  unclipRatio?: number;
  /** The least score of a line (0). */
  minScore?: number;
}

/** What {@link OCR.read} takes. */
export interface OCROptions extends ScanOptions, RunOptions {
  /** Is told when the lines have been found, and as each has been read. A throw ends the call. */
  onProgress?: (read: number, found: number) => void;
}

/** The models that help {@link OCR.parse}. Without them it still finds paragraphs, headings and most tables, but no figures. */
export interface ParseOptions extends OCROptions {
  /** Unless it was made with a `threshold`, it takes the low one that suits parsing. */
  layout?: Predictor;
  table?: Predictor;
}

/** Finds the lines of text in an image and reads them, on the caller's thread. {@link OCRPool} does so in workers. */
export class OCR extends Resident {
  /** Returns the lines in reading order. */
  read(image: Picture, options?: OCROptions): Line[] {
    return this.readPage(image, options).lines;
  }

  /** Returns the lines, and how the page is turned. */
  readPage(image: Picture, options?: OCROptions): Page {
    return this.call("read", pagePixelsOf(image), options);
  }

  /** Reads a page and finds its structure. */
  parse(image: Picture, { layout, table, ...options }: ParseOptions = {}): ParsedPage {
    const models = { layout: layout && this.handleOf(layout), table: table && this.handleOf(table) };
    return this.call("parsePage", pagePixelsOf(image), models, options);
  }
}
