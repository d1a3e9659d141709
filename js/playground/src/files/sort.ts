// Sorts the files that the user gave into models and inputs.
import type { Seed } from "../state/project.ts";

/** A file, with its path in whatever folder it came in. */
export interface Entry {
  path: string;
  file: File;
}

export interface Sorted {
  models: Seed[];
  picture?: File;
  labels?: File;
  archives: File[];
}

const picturePattern = /\.(png|jpe?g|webp|bmp|gif|avif)$/i;
const archivePattern = /\.npz$/i;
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

/** Paddle calls nearly every graph "inference" or "model", so then the folder names it. */
function nameOf({ path, file }: Entry): string {
  const stem = stemOf(file.name);
  return (/^(inference|model|__model__)$/.test(stem) && path.split("/").at(-2)) || stem;
}

/** Returns the inputs among archives, in the order of their ranks. A case has its answers beside them. */
function inputArchives(entries: Entry[]): File[] {
  const all = filesOf(entries, archivePattern).sort((a, b) => a.name.localeCompare(b.name, "en", { numeric: true }));
  const inputs = all.filter(({ name }) => name.startsWith("inputs"));
  return inputs.length > 0 ? inputs : all;
}

function seedOf(graph: Entry, graphs: Entry[], entries: Entry[]): Seed {
  const beside = entries.filter((entry) => folderOf(entry.path) === folderOf(graph.path) && !graphs.includes(entry));
  // Paddle 1.x saves each parameter under its own name, which may be anything.
  const parts = /\.tar$/i.test(graph.path)
    ? []
    : beside.filter(({ path }) => !picturePattern.test(path) && !archivePattern.test(path));
  const files = Object.fromEntries([graph, ...parts].map(({ file }) => [file.name, file]));
  return { name: nameOf(graph), files, archives: inputArchives(beside) };
}

export async function sortFiles(given: Entry[]): Promise<Sorted> {
  const entries = given.filter(({ file }) => !file.name.startsWith(".")).sort((a, b) => a.path.localeCompare(b.path));
  const paths = new Set(entries.map(({ path }) => path));
  const verdicts = await Promise.all(entries.map((entry) => isGraph(entry, paths)));
  const graphs = entries.filter((_, i) => verdicts[i]);
  const sorted = {
    models: graphs.map((graph) => seedOf(graph, graphs, entries)),
    picture: filesOf(entries, picturePattern)[0],
    labels: filesOf(entries, entries.length === 1 ? /\.txt$/i : labelsPattern)[0],
    archives: graphs.length > 0 ? [] : inputArchives(entries),
  };
  const [first] = entries;
  if (first && graphs.length === 0 && !sorted.picture && !sorted.labels && sorted.archives.length === 0) {
    // pir can say what the file is instead: ONNX, a checkpoint, a Git LFS pointer.
    sorted.models.push({ ...seedOf(first, [first], entries), name: first.file.name });
  }
  return sorted;
}
