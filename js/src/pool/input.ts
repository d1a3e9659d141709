import { pagePixelsOf } from "../document.js";
import { badInput } from "../error.js";
import { type Contents, type FileSource, isLocation, readContents } from "../source.js";
import { bytesOf } from "../tensor.js";
import type { Picture } from "../vision.js";
import type { Crew } from "./crew.js";
import type { Frame } from "./service.js";

/**
 * A JPEG, PNG, WebP, GIF, BMP or TIFF file; RGBA bytes, such as an ImageData; or an ImageBitmap, a canvas, an <img> or a <video>.
 * Bytes must not change until the call is over.
 */
export type ImageSource = FileSource | Picture | CanvasImageSource;

/** A file or, with a frame, RGBA bytes. */
export interface Input {
  contents: Contents;
  frame?: Frame;
}

export function nameOf(source: ImageSource): string | undefined {
  const name = isLocation(source) ? String(source) : source instanceof Blob ? (source as File).name : undefined;
  return name?.startsWith("data:") ? undefined : name;
}

function isFile(source: ImageSource): source is FileSource {
  return isLocation(source) || source instanceof Blob || typeof (source as ArrayBuffer)?.byteLength === "number";
}

/** Copies what a browser draws, since a canvas or a video would change while the call waits for a worker. */
export async function snapshot(source: ImageSource): Promise<FileSource | Picture | ImageBitmap> {
  if (isFile(source) || ArrayBuffer.isView((source as Picture)?.data)) {
    return source as FileSource | Picture;
  }
  try {
    return await createImageBitmap(source as CanvasImageSource);
  } catch (cause) {
    const kinds = "a URL, a path, a Blob, a file's bytes, { width, height, data: RGBA bytes } or an ImageBitmap";
    throw badInput(cause instanceof DOMException ? cause.message : `an image must be ${kinds}`);
  }
}

export async function readInput(
  source: FileSource | Picture | ImageBitmap,
  crew: Crew,
  signal: AbortSignal,
): Promise<Input> {
  if (isFile(source)) {
    return { contents: await readContents(source, signal) };
  }
  if ("data" in source) {
    const { data, ...frame } = pagePixelsOf(source);
    return { contents: bytesOf(data), frame };
  }
  const frame = { width: source.width, height: source.height };
  return { contents: await crew.run(signal, (thread) => thread.call("rasterize", source)), frame };
}
