import { badInput, PirError } from "./error.js";
import { bytesOf } from "./tensor.js";

/** A file's contents, or where to get them. In Node a string that is no URL is a path. */
export type FileSource = ArrayBuffer | ArrayBufferView | Blob | URL | string;

/**
 * A model's files: by name, or as a list of Files, URLs and paths, which have names of their own.
 * One alone is a .tar, a folder in Node, or a graph file, whose .pdiparams is then looked for beside it.
 */
export type ModelSource = Record<string, FileSource> | Iterable<File | URL | string> | File | URL | string;

const inNode = typeof process === "object" && process.versions?.node !== undefined;

/** The name is a variable, so that bundlers for browsers leave it alone. */
function nodeFiles(): Promise<typeof import("node:fs/promises")> {
  const name = "node:fs/promises";
  return import(/* webpackIgnore: true */ /* @vite-ignore */ name);
}

/** Returns the paths of the files in a local folder, or none if it is no folder. */
async function listLocal(folder: string): Promise<string[]> {
  const entries = await (await nodeFiles()).readdir(folder, { withFileTypes: true }).catch(() => []);
  return entries.filter((entry) => !entry.isDirectory()).map((entry) => `${folder}/${entry.name}`);
}

async function readLocal(path: URL | string): Promise<Uint8Array> {
  const fs = await nodeFiles();
  return fs.readFile(path).catch((cause) => {
    throw new PirError(`${path}: ${cause.message}`, { code: cause.code === "ENOENT" ? "not-found" : undefined });
  });
}

async function download(url: URL | string): Promise<Uint8Array> {
  const response = await fetch(url).catch((cause) => {
    throw new PirError(`${url}: ${cause.message}`);
  });
  if (!response.ok) {
    throw new PirError(`${url}: HTTP ${response.status}`, { code: response.status === 404 ? "not-found" : undefined });
  }
  return new Uint8Array(await response.arrayBuffer());
}

function isLocation(source: unknown): source is URL | string {
  return typeof source === "string" || source instanceof URL;
}

function isPath(location: URL | string): location is string {
  return inNode && typeof location === "string" && !/^[a-z]{2,}:/i.test(location);
}

export async function readBytes(source: FileSource): Promise<Uint8Array> {
  if (isLocation(source)) {
    if (isPath(source)) {
      return readLocal(source);
    }
    return inNode && String(source).startsWith("file:") ? readLocal(new URL(source)) : download(source);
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

/** Splits a location into its path, and the query that may follow it. */
function split(location: URL | string): [path: string, query: string] {
  const text = String(location);
  const end = isPath(location) ? -1 : text.search(/[?#]/);
  return end < 0 ? [text, ""] : [text.slice(0, end), text.slice(end)];
}

function nameOf(source: File | URL | string): string {
  const name = isLocation(source) ? split(source)[0].split(/[/\\]/).at(-1) : source?.name;
  if (name === undefined) {
    throw badInput('bytes need a file name, as in { "model.json": graph, "model.pdiparams": weights }');
  }
  return name;
}

type NamedBytes = [name: string, bytes: Uint8Array];

async function readFile(name: string, source: FileSource): Promise<NamedBytes> {
  return [name, await readBytes(source)];
}

/** Returns nothing if the file is not there: some models have no weights. */
async function readBeside(graph: URL | string, extension: string): Promise<NamedBytes[]> {
  const [path, query] = split(graph);
  const location = path.replace(/\.\w+$/, extension) + query;
  try {
    return [await readFile(nameOf(location), location)];
  } catch (error) {
    if (error instanceof PirError && error.code === "not-found") {
      return [];
    }
    throw error;
  }
}

/** Returns a model's files. `beside` has the extensions of those that a graph file implies. */
export async function readModel(source: ModelSource, beside: string[]): Promise<NamedBytes[]> {
  if (!isLocation(source) && !(typeof source === "object" && source)) {
    throw badInput("a model's source must be a URL, a path, a File, a list of those, or files by name");
  }
  const listed = isLocation(source) && isPath(source) ? await listLocal(source) : [];
  if (listed.length > 0) {
    return readModel(listed, beside);
  }
  if (isLocation(source)) {
    const implied = /\.(json|pdmodel|pir)$/i.test(nameOf(source)) ? beside : [];
    const graph = await readFile(nameOf(source), source);
    return [graph, ...(await Promise.all(implied.map((extension) => readBeside(source, extension)))).flat()];
  }
  if (source instanceof Blob || source instanceof ArrayBuffer || ArrayBuffer.isView(source)) {
    return readModel([source as File], beside);
  }
  const named =
    Symbol.iterator in source ? Array.from(source, (file) => [nameOf(file), file] as const) : Object.entries(source);
  return Promise.all(named.map(([name, file]) => readFile(name, file)));
}
