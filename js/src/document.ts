import { Resident } from "./guest.js";
import { type Line, type Picture, pixelsOf } from "./vision.js";

/** A decoded page of an image file. */
export interface ImagePage extends Picture {
  /** The pixels in an inch, across and down, or zeros if the file does not say. A fax's two differ. */
  dpi: [x: number, y: number];
}

/** Returns what Go takes for a page. It keeps the resolution of an {@link ImagePage}. */
export function pagePixelsOf(image: Picture | ImagePage): Picture & Partial<ImagePage> {
  return { ...pixelsOf(image), dpi: "dpi" in image ? image.dpi : undefined };
}

/** The text of an image. Its boxes are in pixels of the image as it was given, however that is turned. */
export interface Page {
  width: number;
  height: number;
  /** How far the text is turned clockwise from upright, in degrees. */
  turn: 0 | 90 | 180 | 270;
  /** How many degrees more it is turned, from -45 to 45. */
  skew: number;
  /** In reading order. */
  lines: Line[];
}

/** An image file. Only a TIFF has several pages. */
export class ImageFile extends Resident {
  readonly length: number = this.call("pageCount");

  /** Decodes the page with this number, from 1. */
  page(number: number): ImagePage {
    return this.call("page", number);
  }
}

/** What a block is to its document. Markdown leaves out the last three. */
export type Role =
  | "heading"
  | "paragraph"
  | "list-item"
  | "caption"
  | "table"
  | "figure"
  | "formula"
  | "header"
  | "footer"
  | "page-number";

/** A cell of a table. Its row and column count from 0. */
export interface Cell {
  row: number;
  column: number;
  row_span: number;
  column_span: number;
  text: string;
  box: Line["box"];
  lines?: Line[];
}

/** A paragraph, a table or the like, as in the JSON of `pir parse`. */
export interface Block {
  role: Role;
  /** The depth of a heading or a list item, from 1. */
  level?: number;
  /** The layout model's own name for its region. */
  label?: string;
  text: string;
  /** It is the rest of the paragraph that ended the column before. */
  continues?: boolean;
  box: Line["box"];
  lines?: Line[];
  /** The cells are listed row by row, empty ones included. */
  table?: { rows: number; columns: number; cells: Cell[] };
}

/** The structure of a page. */
export interface ParsedPage {
  /** In reading order. */
  blocks: Block[];
  markdown: string;
}
