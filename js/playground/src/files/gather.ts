// Gets files from a drop, from a dialog, or from the server.
import type { Seed } from "../state/project.ts";
import type { Entry } from "./sort.ts";

const maxFiles = 20_000;

async function* childrenOf(folder: FileSystemDirectoryEntry): AsyncGenerator<FileSystemEntry> {
  const reader = folder.createReader();
  for (;;) {
    const some = await new Promise<FileSystemEntry[]>(reader.readEntries.bind(reader));
    if (some.length === 0) {
      return;
    }
    yield* some;
  }
}

async function collect(item: FileSystemEntry, entries: Entry[]): Promise<void> {
  if (entries.length >= maxFiles) {
    throw new Error(`The folder holds more than ${maxFiles} files.`);
  }
  if (item.isFile) {
    const file = await new Promise<File>((resolve, reject) => (item as FileSystemFileEntry).file(resolve, reject));
    entries.push({ path: item.fullPath.slice(1), file });
    return;
  }
  for await (const child of childrenOf(item as FileSystemDirectoryEntry)) {
    await collect(child, entries);
  }
}

export function entriesOf(files: Iterable<File>): Entry[] {
  return Array.from(files, (file) => ({ path: file.webkitRelativePath || file.name, file }));
}

export async function dropped(transfer: DataTransfer): Promise<Entry[]> {
  const items = Array.from(transfer.items, (item) => item.webkitGetAsEntry()).filter((item) => item !== null);
  const entries = items.length > 0 ? [] : entriesOf(transfer.files);
  for (const item of items) {
    await collect(item, entries);
  }
  return entries;
}

/** Shows the browser's dialog. The result is empty if the user cancels. */
export function choose(
  options: Partial<Pick<HTMLInputElement, "accept" | "multiple" | "webkitdirectory">>,
): Promise<File[]> {
  const input = Object.assign(document.createElement("input"), { type: "file", ...options });
  return new Promise((resolve) => {
    input.onchange = input.oncancel = () => resolve([...(input.files ?? [])]);
    input.click();
  });
}

/** Fetches a file that lies beside the page. */
export async function fetchFile(folder: string, name: string): Promise<File> {
  const response = await fetch(`${folder}/${encodeURIComponent(name)}`);
  if (!response.ok) {
    throw new Error(`${name}: HTTP ${response.status}`);
  }
  return new File([await response.blob()], name);
}

/** Fetches files that lie beside the page, and returns them by name. */
export async function fetchFiles(folder: string, names: string[]): Promise<Record<string, File>> {
  return Object.fromEntries(await Promise.all(names.map(async (name) => [name, await fetchFile(folder, name)])));
}

/** Fetches the model of `pir view`, and the inputs that lie beside it. */
export async function fetchServed(): Promise<Seed> {
  const index: { name: string; files: string[] } = JSON.parse(await (await fetchFile(".", "model.json")).text());
  const isInput = (name: string) => name.endsWith(".npz");
  const fetched = await fetchFiles("model", index.files);
  const files = Object.fromEntries(Object.entries(fetched).filter(([name]) => !isInput(name)));
  const arrays = sortedByName(Object.values(fetched).filter(({ name }) => isInput(name)));
  return { name: index.name, served: true, files, arrays, text: await textAmong(Object.values(files)) };
}

/** Orders files as people number them: 2 before 10. */
export function sortedByName(files: File[]): File[] {
  return files.toSorted((a, b) => a.name.localeCompare(b.name, "en", { numeric: true }));
}

/** Reads UTF-8, or the UTF-16 and the line ends that Windows writes. */
export async function readText(file: Blob): Promise<string> {
  const bytes = new Uint8Array(await file.arrayBuffer());
  return new TextDecoder({ 255: "utf-16le", 254: "utf-16be" }[bytes[0] ?? 0]).decode(bytes).replaceAll("\r\n", "\n");
}

/** Returns the text of a model that is saved as .pir. The editor shows it as it is, with its comments. */
export async function textAmong(files: File[]): Promise<string | undefined> {
  const graph = files.find(({ name }) => /\.pir$/i.test(name));
  return graph && readText(graph);
}
