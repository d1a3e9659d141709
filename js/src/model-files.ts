// Gathers the files of a model. Those beside a graph are the ones that internal/files/modelfile looks for.
import { badInput, PirError } from "./error.js";
import { builtin } from "./node.js";
import { type Contents, type FileSource, HTTPError, isLocation, isPath, isRemote, localPath } from "./source.js";

/**
 * A model's files: by name, or as a list of Files, URLs and paths, which have names of their own.
 * One alone is a .tar, a folder, or a graph file, whose .pdiparams and .yml are then looked for beside it.
 */
export type ModelSource = Record<string, FileSource> | Iterable<File | URL | string> | File | URL | string;

export type ModelFiles<Kind extends Contents = Uint8Array> = Record<string, Kind>;

/** A server does not list its folders, so these are tried in turn. */
const graphNames = ["inference.json", "inference.pdmodel", "model.json", "model.pdmodel"];
const settingsNames = ["inference.yml", "infer_cfg.yml", "deploy.yaml"];

/** Splits a location into its folder, with the slash, its name, and the query that may follow. */
function split(location: URL | string): [folder: string, name: string, query: string] {
  const text = String(location);
  const [path = ""] = isPath(location) ? [text] : text.split(/[?#]/);
  const start = Math.max(path.lastIndexOf("/"), path.lastIndexOf("\\")) + 1;
  return [path.slice(0, start), path.slice(start), text.slice(path.length)];
}

function nameOf(source: File | URL | string): string {
  const name = isLocation(source) ? split(source)[1] : source?.name;
  if (name === undefined) {
    throw badInput('bytes need a file name, as in { "model.json": graph, "model.pdiparams": weights }');
  }
  return name;
}

/** The server of a single-page app, such as Vite's, answers with that page for any file that it lacks. */
async function isWebPage(contents: Contents): Promise<boolean> {
  const head = await new Blob([contents.slice(0, 64) as BlobPart]).text();
  return /^\s*<(!doctype html|html)/i.test(head);
}

const isMissing = (error: unknown) => error instanceof PirError && error.code === "not-found";

/** A bucket that may not be listed, as on S3, answers 403 for a file that it lacks. */
const isMissingOrForbidden = (error: unknown) =>
  isMissing(error) || (error instanceof HTTPError && error.status === 403);

/** Returns the files in a local folder by name, or none if it is no folder. */
async function listLocal(folder: URL | string): Promise<[name: string, path: string][]> {
  const fs = await builtin("node:fs/promises");
  const entries = await fs.readdir(localPath(folder), { withFileTypes: true }).catch(() => []);
  const path = entries.length > 0 && (isPath(folder) ? folder : await fs.realpath(localPath(folder)));
  return entries.filter((entry) => !entry.isDirectory()).map(({ name }) => [name, `${path}/${name}`]);
}

/** Reads models, each file with a function. */
export class ModelReader<Kind extends Contents> {
  readonly #readFile: (source: FileSource) => Promise<Kind>;
  readonly #withSettings: boolean;

  /** A .yml file is sought only `withSettings`. */
  constructor(readFile: (source: FileSource) => Promise<Kind>, { withSettings }: { withSettings: boolean }) {
    this.#readFile = readFile;
    this.#withSettings = withSettings;
  }

  async read(source: ModelSource): Promise<ModelFiles<Kind>> {
    if (isLocation(source)) {
      return this.#readLocation(source);
    }
    if (!(typeof source === "object" && source)) {
      throw badInput("a model's source must be a URL, a path, a File, a list of those, or files by name");
    }
    if (source instanceof Blob || source instanceof ArrayBuffer || ArrayBuffer.isView(source)) {
      return this.read([source as File]);
    }
    return this.#readAll(
      Symbol.iterator in source ? Array.from(source, (file) => [nameOf(file), file] as const) : Object.entries(source),
    );
  }

  async #readAll(named: (readonly [name: string, file: FileSource])[]): Promise<ModelFiles<Kind>> {
    return Object.fromEntries(await Promise.all(named.map(async ([name, file]) => [name, await this.#readFile(file)])));
  }

  async #readLocation(location: URL | string): Promise<ModelFiles<Kind>> {
    if (isRemote(location) && !/\.[a-z]\w*$/i.test(nameOf(location))) {
      return this.#readRemoteFolder(location);
    }
    const listed = isRemote(location) ? [] : await listLocal(location);
    return listed.length > 0 ? this.#readAll(listed) : this.#withFilesBeside(location, await this.#readFile(location));
  }

  /** Reads an address without an extension. It is a folder's, or that of a file such as `__model__`. */
  async #readRemoteFolder(url: URL | string): Promise<ModelFiles<Kind>> {
    const [parent, name, query] = split(url);
    const inside = graphNames.map((graph) => `${parent}${name}${name && "/"}${graph}${query}`);
    const graph = await this.#readFirst(name ? [String(url), ...inside] : inside, isMissingOrForbidden);
    if (!graph) {
      const problem = `the server gives no model there, and none of ${graphNames.join(", ")} in it`;
      throw new PirError(`${url}: ${problem}`, { code: "not-found" });
    }
    return this.#withFilesBeside(graph.location, graph.contents);
  }

  /** Returns a graph, and those of the files that it implies which are there: some models have no weights. */
  async #withFilesBeside(graph: URL | string, contents: Kind): Promise<ModelFiles<Kind>> {
    const [folder, name, query] = split(graph);
    if (!/\.(json|pdmodel|pir)$/i.test(name)) {
      return { [name]: contents };
    }
    const beside = (...names: string[]) => names.map((other) => folder + other + query);
    const found = await Promise.all([
      this.#readFirst(beside(name.replace(/\.\w+$/, ".pdiparams")), isMissing),
      this.#readFirst(this.#withSettings ? beside(`${name}.yml`, ...settingsNames) : [], isMissingOrForbidden),
    ]);
    const others = found.flatMap((file) => (file ? [[nameOf(file.location), file.contents]] : []));
    return Object.fromEntries([[name, contents], ...others]);
  }

  /** Returns the first of some files that is there. */
  async #readFirst(
    locations: string[],
    isAbsent: (error: unknown) => boolean,
  ): Promise<{ location: string; contents: Kind } | undefined> {
    for (const location of locations) {
      const contents = await this.#readFile(location).catch((error) =>
        isAbsent(error) ? undefined : Promise.reject(error),
      );
      if (contents && !(await isWebPage(contents))) {
        return { location, contents };
      }
    }
    return undefined;
  }
}
