// Sorts the files that the user gave into models and inputs.
import type { Seed } from "../state/project.ts";
import { readText, sortedByName, textAmong } from "./gather.ts";

/** A file, with its path in whatever folder it came in. */
export interface Entry {
  path: string;
  file: File;
}

export interface Sorted {
  models: Seed[];
  images: File[];
  labels?: File;
  arrays: File[];
  rules?: File;
  /** Weights or settings that came without a graph, by name. */
  parts?: Record<string, File>;
}

const imagePattern = /\.(png|jpe?g|webp|bmp|gif|avif|tiff?)$/i;
const arraysPattern = /\.np[yz]$/i;
const partPattern = /\.(pdiparams|ya?ml)$|(^|\/)(params|__params__)$/i;
const labelsPattern = /(dict|keys|label|class|imagenet)[^/]*\.txt$/i;
/** Enough of a JSON file to tell a program from a vocabulary. */
const headBytes = 4096;

const folderOf = (path: string) => path.slice(0, path.lastIndexOf("/") + 1);
const stemOf = (path: string) => path.replace(/\.[^./]*$/, "");
const filesOf = (entries: Entry[], pattern: RegExp) =>
  entries.filter(({ path }) => pattern.test(path)).map(({ file }) => file);

async function isGraph({ path, file }: Entry, paths: Set<string>): Promise<boolean> {
  if (/\.json$/i.test(path)) {
    return (
      paths.has(`${stemOf(path)}.pdiparams`) || /"(base_code|region_0)"/.test(await file.slice(0, headBytes).text())
    );
  }
  return (
    /\.(pdmodel|pir|tar)$|(^|\/)__model__$/i.test(path) ||
    (file.name === "model" && paths.has(`${folderOf(path)}params`))
  );
}

/** Paddle calls nearly every graph "inference" or "model". */
export function isGeneric(name: string): boolean {
  return /^(inference|model|__model__)$/.test(name);
}

/** Names a model after its graph file, or else its folder, or else its .yml. */
async function nameOf({ path, file }: Entry, parts: Entry[]): Promise<string> {
  const stem = stemOf(file.name);
  if (!isGeneric(stem)) {
    return stem;
  }
  // As for pir itself, the .yml that is named after the graph comes before the folder's.
  const names = [`${file.name}.yml`, "inference.yml", "infer_cfg.yml", "deploy.yaml"];
  const settings = names.map((name) => parts.find((part) => part.file.name === name)?.file).find(Boolean);
  const declared = async () => settings && /^\s*model_name:\s*["']?([^\s"']+)/m.exec(await readText(settings))?.[1];
  return path.split("/").at(-2) ?? (await declared()) ?? stem;
}

/** Returns the inputs among arrays, in the order of their ranks. A case has its answers beside them. */
function inputArrays(entries: Entry[]): File[] {
  const all = sortedByName(filesOf(entries, arraysPattern));
  const inputs = all.filter(({ name }) => name.startsWith("inputs"));
  return inputs.length > 0 ? inputs : all;
}

/** A model takes the inputs of its own folder, or else those that lie in no model's folder. */
async function seedOf(graph: Entry, graphs: Entry[], entries: Entry[]): Promise<Seed> {
  const beside = entries.filter((entry) => folderOf(entry.path) === folderOf(graph.path) && !graphs.includes(entry));
  const common = entries.filter(({ path }) => !graphs.some((other) => folderOf(other.path) === folderOf(path)));
  // Paddle 1.x saves each parameter under its own name, which may be anything.
  const parts = /\.tar$/i.test(graph.path)
    ? []
    : beside.filter(({ path }) => !imagePattern.test(path) && !arraysPattern.test(path));
  const text = await textAmong([graph.file]);
  const files = Object.fromEntries([graph, ...parts].map(({ file }) => [file.name, file]));
  const images = [beside, common].map((some) => filesOf(some, imagePattern)).find(({ length }) => length > 0);
  return {
    name: await nameOf(graph, parts),
    text,
    files: text !== undefined && parts.length === 0 ? undefined : files,
    arrays: inputArrays(beside),
    images: sortedByName(images ?? []),
    labels: filesOf(graphs.length === 1 ? entries : beside, labelsPattern)[0],
  };
}

/** `isOpen` says that there is a model which could take weights that come alone. */
export async function sortFiles(given: Entry[], isOpen: boolean): Promise<Sorted> {
  const entries = given.filter(({ file }) => !file.name.startsWith(".")).sort((a, b) => a.path.localeCompare(b.path));
  const paths = new Set(entries.map(({ path }) => path));
  const verdicts = await Promise.all(entries.map((entry) => isGraph(entry, paths)));
  const graphs = entries.filter((_, i) => verdicts[i]);
  const parts = isOpen ? filesOf(entries, partPattern) : [];
  const sorted = {
    models: await Promise.all(graphs.map((graph) => seedOf(graph, graphs, entries))),
    images: sortedByName(filesOf(entries, imagePattern)),
    labels: filesOf(entries, entries.length === 1 ? /\.txt$/i : labelsPattern)[0],
    arrays: inputArrays(entries),
    rules: filesOf(entries, /\.rules$/i)[0],
    parts: parts.length > 0 ? Object.fromEntries(parts.map((file) => [file.name, file])) : undefined,
  };
  const [first] = entries;
  if (
    first &&
    !sorted.labels &&
    !sorted.rules &&
    [graphs, parts, sorted.images, sorted.arrays].every(({ length }) => length === 0)
  ) {
    // pir can say what the file is instead: ONNX, a checkpoint, a Git LFS pointer.
    sorted.models.push({ ...(await seedOf(first, [first], entries)), name: first.file.name });
  }
  return sorted;
}
