import { badInput, PirError } from "./error.js";
import { builtin, inNode } from "./node.js";
import { bytesOf } from "./tensor.js";

/** A file's contents, or where to get them. In Node a string that is no URL is a path. */
export type FileSource = ArrayBuffer | ArrayBufferView | Blob | URL | string;

/** A server's refusal. */
export class HTTPError extends PirError {
  readonly status: number;

  constructor(url: URL | string, status: number) {
    super(`${url}: HTTP ${status}`, { code: status === 404 ? "not-found" : undefined });
    this.status = status;
  }
}

export function isLocation(source: unknown): source is URL | string {
  return typeof source === "string" || source instanceof URL;
}

export function isPath(location: URL | string): boolean {
  return inNode && typeof location === "string" && !/^[a-z]{2,}:/i.test(location);
}

export function isRemote(source: unknown): source is URL | string {
  return isLocation(source) && !isPath(source) && !(inNode && String(source).startsWith("file:"));
}

/** Returns a location that is not remote as Node's functions take it. */
export function localPath(location: URL | string): URL | string {
  return isPath(location) ? location : new URL(location);
}

async function readLocal(location: URL | string): Promise<Uint8Array> {
  const fs = await builtin("node:fs/promises");
  return fs.readFile(localPath(location)).catch((cause) => {
    throw new PirError(`${location}: ${cause.message}`, { code: cause.code === "ENOENT" ? "not-found" : undefined });
  });
}

/** Resolves a URL against the page's. A worker that was made from a Blob has no address of its own but its origin. */
export function absolute(url: URL | string): string {
  const own = globalThis.location?.protocol === "blob:" ? location.origin : globalThis.location?.href;
  try {
    return new URL(url, globalThis.document?.baseURI ?? own).href;
  } catch {
    return String(url); // fetch says what is wrong with it
  }
}

/** Returns the response of a server that has the file. */
export async function request(url: URL | string, signal?: AbortSignal): Promise<Response> {
  const response = await fetch(absolute(url), { signal }).catch((cause) => {
    throw new PirError(`${url}: ${cause.message}`);
  });
  if (!response.ok) {
    void response.body?.cancel();
    throw new HTTPError(url, response.status);
  }
  return response;
}

export async function readBytes(source: FileSource, signal?: AbortSignal): Promise<Uint8Array> {
  if (isLocation(source)) {
    return isRemote(source) ? new Uint8Array(await (await request(source, signal)).arrayBuffer()) : readLocal(source);
  }
  if (source instanceof Blob) {
    return new Uint8Array(await source.arrayBuffer());
  }
  if (ArrayBuffer.isView(source)) {
    return bytesOf(source);
  }
  // By its length, since a buffer from another realm is no instance of this one's class.
  if (typeof source?.byteLength !== "number") {
    throw badInput("a file must be bytes, a Blob, a URL or a path");
  }
  return new Uint8Array(source);
}

/** A file that has been read. */
export type Contents = Uint8Array | Blob;

/** Reads a file for a worker. In a browser a Blob goes there without passing through the page's thread, which a large file would stall. */
export async function readContents(source: FileSource, signal?: AbortSignal): Promise<Contents> {
  if (!inNode && isLocation(source)) {
    return (await request(source, signal)).blob();
  }
  return !inNode && source instanceof Blob ? source : readBytes(source, signal);
}
