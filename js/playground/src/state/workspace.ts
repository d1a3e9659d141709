import { batch, effect, signal } from "@preact/signals";
import { type Failure, Stopped } from "../engine/client.ts";
import { isGeneric } from "../files/sort.ts";
import { isDetector, isRecognizer } from "../program/roles.ts";
import { Project, type Seed } from "./project.ts";
import { addFiles } from "./weights.ts";

/** On a wide screen the graph is always there, and its tab shows the text. */
export type Tab = "graph" | "text" | "passes" | "run";

export interface Notice {
  kind: "error" | "note";
  title: string;
  detail?: string;
}

export const projects = signal<Project[]>([]);
export const current = signal<Project | undefined>(undefined);
export const tab = signal<Tab>("graph");
/** Whether the graph is shown before and after its step. Choosing a tab sets this too. */
export const comparing = signal(false);
export const notice = signal<Notice | undefined>(undefined);
/** The models that were closed with changes, and can still be brought back. */
export const closed = signal<Project[]>([]);

/** Matches the width below which shell.css shows one view at a time. */
const phone = matchMedia("(max-width: 760px)");
export const isPhone = signal(phone.matches);
phone.addEventListener("change", ({ matches }) => {
  isPhone.value = matches;
});

export function showTab(chosen: Tab): void {
  batch(() => {
    tab.value = chosen;
    comparing.value = chosen === "graph" ? comparing.peek() : chosen === "passes";
  });
}

/** Runs something that the user asked for, and shows its failure under a title. */
export async function attempt(title: string, action: () => Promise<unknown>): Promise<void> {
  try {
    await action();
  } catch (error) {
    if (!(error instanceof Stopped)) {
      notice.value = { kind: "error", title, detail: (error as Failure).message };
    }
  }
}

export function close(project: Project): void {
  project.release();
  batch(() => {
    projects.value = projects.peek().filter((other) => other !== project);
    closed.value = project.edited.peek() ? [...closed.peek(), project] : closed.peek();
    if (current.peek() === project) {
      current.value = projects.peek().at(-1);
    }
  });
}

/** Gives up a closed model for good. */
export function discard(project: Project): void {
  closed.value = closed.peek().filter((other) => other !== project);
}

/** Shows a model, under a name that no other has. */
export function show(project: Project): void {
  const stem = project.name;
  for (let n = 2; projects.peek().some(({ name }) => name === project.name); n++) {
    project.name = `${stem} ${n}`;
  }
  batch(() => {
    discard(project);
    projects.value = [...projects.peek(), project];
    current.value = project;
  });
}

/** Loads a project's waiting files as soon as its text is a program, since that names the weights. */
function loadOnceMended(project: Project, files: NonNullable<Seed["files"]>): void {
  project.waiting.value = files;
  const stop = effect(() => {
    if (project.stageAt(0) && !project.obstacle.value) {
      queueMicrotask(() => stop());
      void attempt(`The weights of ${project.name} could not be loaded`, () => addFiles(project, files));
    }
  });
}

/** Text with an error loads too, since the editor is the place to mend it. */
async function load(seed: Seed): Promise<Project | undefined> {
  const project = new Project(seed);
  const failure: Failure | undefined = seed.files && (await project.load(seed.files).catch((error) => error));
  const isMendable = failure?.line !== undefined && seed.text !== undefined;
  if (failure && !isMendable) {
    notice.value = { kind: "error", title: `${seed.name} could not be opened`, detail: failure.message };
    if (!seed.edited || seed.text === undefined) {
      return undefined;
    }
  }
  await project.refresh();
  if (seed.files && isMendable) {
    loadOnceMended(project, seed.files);
  }
  const stage = project.runnable.peek();
  if (stage && isGeneric(project.name)) {
    project.name = isDetector(stage) ? "detector" : isRecognizer(stage) ? "recognizer" : "model";
  }
  return project;
}

/** Opens models in place of some others, and returns those that could be opened. */
export async function open(seeds: Seed[], replaced: Project[] = []): Promise<Project[]> {
  const opened: Project[] = [];
  for (const seed of seeds) {
    opened.push(...[await load(seed)].filter((project) => project !== undefined));
  }
  batch(() => {
    replaced.filter(({ edited }) => !edited.peek()).forEach(close);
    opened.forEach(show);
  });
  return opened;
}
