import { batch, computed, signal } from "@preact/signals";
import { compiler, type Failure, runner, Stopped } from "../engine/client.ts";
import type { Stage } from "../engine/recipe.ts";
import { findsText, readsText } from "../program/roles.ts";
import { Project, type Seed } from "./project.ts";
import type { OCRPair } from "./run.ts";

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

/** The current model and its newest counterpart, if one finds text and the other reads it. */
export const ocrPair = computed((): OCRPair | undefined => {
  const shown = current.value?.runnable.value;
  const stages = [...projects.value.map((project) => project.runnable.value), shown].filter(
    (stage) => stage !== undefined,
  );
  const [det, rec] = [stages.findLast(findsText), stages.findLast(readsText)];
  return det && rec && [det, rec].includes(shown as Stage) ? { det, rec } : undefined;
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
  compiler.forget(project.id);
  runner.forget(project.id);
  batch(() => {
    projects.value = projects.peek().filter((other) => other !== project);
    if (current.peek() === project) {
      current.value = projects.peek().at(-1);
    }
  });
}

/** Opens a model and shows it. Text with an error opens too, since the editor is the place to mend it. */
export async function open(seed: Seed): Promise<void> {
  const project = new Project(seed);
  await project.refresh();
  const obstacle = project.obstacle.peek();
  if (seed.files && obstacle?.depth === 0) {
    close(project);
    notice.value = { kind: "error", title: `${seed.name} could not be opened`, detail: obstacle.message };
    return;
  }
  batch(() => {
    projects.value = [...projects.peek(), project];
    current.value = project;
  });
}
