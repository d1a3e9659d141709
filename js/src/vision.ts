import { badInput } from "./error.js";
import { Resident } from "./guest.js";
import type { Precision, RunOptions } from "./session.js";
import { bytesOf, type Tensor } from "./tensor.js";

/** The kind of answer that a model gives. */
export type Task = "classify" | "detect" | "segment" | "find-text" | "read-text";

/** Describes a model that has no .yml file, or overrides the file. With neither a file nor a task, the code is "no-task". */
export interface VisionOptions {
  task?: Task;
  /** The size to which an image is stretched. */
  width?: number;
  height?: number;
  /** Normalise values from 0 to 1: one number, or one for each channel. */
  mean?: number[];
  std?: number[];
  channels?: "rgb" | "bgr";
  /** The names of the classes, or the dictionary for "read-text". */
  labels?: string[];
  /** How many classes "classify" gives. */
  topK?: number;
  /** The least score of a box. */
  threshold?: number;
  precision?: Precision;
}

/** RGBA bytes, as in an ImageData. */
export interface Picture {
  width: number;
  height: number;
  data: Uint8ClampedArray | Uint8Array;
}

/** A class that a model tells apart. Without labels, `label` is the id as text. */
export interface Class {
  id: number;
  label: string;
  score: number;
}

/** An object, and the box around it. */
export interface DetectedObject extends Class {
  box: [left: number, top: number, right: number, bottom: number];
}

/** The text between spaces or, in Chinese and Japanese, one character. */
export interface Word {
  text: string;
  score: number;
  /** Four corners, clockwise from the one that is at the top left when the characters stand upright. */
  box: [x: number, y: number][];
}

/** A line of text, or as much of one as stands apart, such as a table's cell. */
export interface Line extends Word {
  /** OCR gives them, in the order of `text`. */
  words?: Word[];
  /** Upright characters run downwards. */
  vertical?: boolean;
}

/** Places are in pixels of the image. */
export interface Answer {
  task: Task;
  /** The likeliest classes or, for "segment", each class's share of the pixels. */
  classes?: Class[];
  /** For "detect", with the best score first. */
  objects?: DetectedObject[];
  /** One line for "read-text", and lines without text for "find-text". */
  lines?: Line[];
  /** For "segment": a class for each pixel. */
  mask?: { width: number; height: number; data: Uint8Array };
}

export function pixelsOf(image: Picture): Picture {
  if (!ArrayBuffer.isView(image?.data)) {
    throw badInput("an image must be { width, height, data: RGBA bytes }");
  }
  return { width: image.width, height: image.height, data: bytesOf(image.data) };
}

/** A compiled model, with the steps before and after it. */
export class Predictor extends Resident {
  /** Prepares the image, runs the model, and decodes its outputs. */
  predict(image: Picture, options?: RunOptions): Answer {
    return this.call("predict", pixelsOf(image), options);
  }

  /** Returns the feeds that {@link predict} would run the model on. */
  prepare(image: Picture): Record<string, Tensor> {
    return this.call("prepare", pixelsOf(image));
  }
}
