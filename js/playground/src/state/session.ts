// Keeps the open models across a reload. Their text is in the tab's session storage, which is written at once;
// their files are too large for that, and are in IndexedDB.
import { effect } from "@preact/signals";
import { del, get, keys, set } from "idb-keyval";
import { fetchServed } from "../files/gather.ts";
import type { Project, Seed } from "./project.ts";
import { current, notice, open, projects } from "./workspace.ts";

interface Session {
  /** The fragment of the address, which the models already account for. */
  address: string;
  current: number;
  seeds: (Seed & { key: string })[];
}

const sessionKey = "pir-session";
const fileKinds = ["files", "arrays", "images", "labels"] as const;
/** Nothing tells a page that its tab is closing for good, so files are deleted when they are this old. */
const maxAgeMs = 7 * 24 * 3600_000;

const keyOf = new WeakMap<Project, string>();
/** What IndexedDB holds for this tab. */
const stored = new Map<string, unknown>();
let isSaved = true;

/** Without IndexedDB, or room in it, a reload keeps the text, and the page says that the weights are missing. */
const ignore = () => undefined;

function filesOf({ served, recipe, waiting, run }: Project): Pick<Seed, (typeof fileKinds)[number]> {
  const files = waiting.value ?? recipe.value.files;
  const [arrays, images] = [run.arrays.value, run.images.value].map((list) => (list.length > 0 ? list : undefined));
  return { files: served ? undefined : files, arrays, images, labels: run.labels.value };
}

function storeFiles(): void {
  const wanted = new Map(
    projects.value.flatMap((project) =>
      Object.entries(filesOf(project)).flatMap(([kind, files]) =>
        files ? [[`${keyOf.get(project)} ${kind}`, files]] : [],
      ),
    ) as [string, unknown][],
  );
  for (const key of [...stored.keys()].filter((key) => !wanted.has(key))) {
    stored.delete(key);
    del(key).catch(ignore);
  }
  for (const [key, files] of [...wanted].filter(([key, files]) => stored.get(key) !== files)) {
    stored.set(key, files);
    set(key, files).catch(ignore);
  }
}

export function saveSession(): void {
  const seeds = projects.value.map((project) => {
    const { name, served, inherited, edited, recipe, run } = project;
    const { text, shapes, passes } = recipe.value;
    const key = keyOf.get(project) ?? `${Date.now()}-${Math.random()}`;
    keyOf.set(project, key);
    return { key, name, served, inherited, edited: edited.value, text, shapes, passes, typed: run.typedRecords };
  });
  const session: Session = { address: location.hash, current: projects.value.indexOf(current.value as Project), seeds };
  try {
    sessionStorage.setItem(sessionKey, JSON.stringify(session));
    isSaved = true;
  } catch {
    sessionStorage.removeItem(sessionKey); // an older text must not come back
    isSaved = false;
  }
  storeFiles();
}

async function reopen({ key, ...seed }: Session["seeds"][number]): Promise<void> {
  for (const kind of fileKinds) {
    const files = await get(`${key} ${kind}`).catch(ignore);
    if (files) {
      Object.assign(seed, { [kind]: files });
      stored.set(`${key} ${kind}`, files);
    }
  }
  if (seed.served) {
    const served = await fetchServed().catch(ignore);
    seed.served = served?.name === seed.name; // the port may serve another model by now
    seed.files = seed.served ? served?.files : undefined;
    seed.text = seed.served && !seed.edited ? served?.text : seed.text;
  }
  if (!seed.files && seed.text === undefined) {
    notice.value = { kind: "note", title: `${seed.name} could not be kept across the reload. Open it again.` };
    return;
  }
  for (const project of await open([seed])) {
    keyOf.set(project, key);
  }
}

async function deleteOldFiles(): Promise<void> {
  const isOld = (key: string) => !stored.has(key) && Number.parseInt(key, 10) < Date.now() - maxAgeMs;
  await Promise.all((await keys<string>()).filter(isOld).map((key) => del(key)));
}

/** Opens the models that the tab had before a reload, and keeps them from now on. It tells whether they include the address's. */
export async function resumeSession(): Promise<boolean> {
  const session: Session | null = JSON.parse(sessionStorage.getItem(sessionKey) ?? "null");
  for (const seed of session?.seeds ?? []) {
    await reopen(seed);
  }
  current.value = projects.peek()[session?.current ?? -1] ?? current.peek();
  effect(saveSession);
  addEventListener("beforeunload", (event) => {
    if (!isSaved && projects.peek().some(({ edited }) => edited.peek())) {
      event.preventDefault();
    }
  });
  deleteOldFiles().catch(ignore);
  const covers = (project: Project) => location.hash !== "#model" || project.served;
  return session?.address === location.hash && projects.peek().some(covers);
}
