// What the menus, the empty page and the address bar do.
import { compiler } from "../engine/client.ts";
import type { Stage } from "../engine/recipe.ts";
import type { Example } from "../examples/examples.ts";
import { choose, entriesOf, fetchFile, fetchFiles } from "../files/gather.ts";
import { linkTo, sharedIn } from "../files/link.ts";
import { save } from "../files/save.ts";
import { type Entry, sortFiles } from "../files/sort.ts";
import { indexOf, type Project } from "./project.ts";
import { labels, picture } from "./run.ts";
import { attempt, close, current, notice, ocrPair, open, projects, showTab } from "./workspace.ts";

/** Opens the models among some files, and takes the rest as inputs. */
export function openFiles(entries: Promise<Entry[]>): Promise<void> {
  return attempt("The files could not be read", async () => {
    const sorted = await sortFiles(await entries);
    notice.value = undefined;
    picture.value = sorted.picture ?? picture.peek();
    labels.value = sorted.labels ?? (sorted.models.length > 0 ? undefined : labels.peek());
    for (const seed of sorted.models) {
      await open(seed);
    }
    const run = current.peek()?.run;
    if (sorted.models.length > 0 || !(sorted.picture || sorted.labels || sorted.archives.length > 0)) {
      return;
    }
    if (!run) {
      notice.value = { kind: "note", title: "That is an input. Open a model to run on it." };
      return;
    }
    run.source.value = sorted.archives.length > 0 ? "arrays" : "picture";
    run.archives.value = sorted.archives.length > 0 ? sorted.archives : run.archives.peek();
    showTab("run");
  });
}

export const chooseFiles = () => openFiles(choose({ multiple: true }).then(entriesOf));
export const chooseFolder = () => openFiles(choose({ webkitdirectory: true }).then(entriesOf));

/** The projects of the last example. They make way for the next, unless they were edited. */
let borrowed: { project: Project; text?: string }[] = [];

export function openExample(example: Example): Promise<void> {
  return attempt("The example could not be opened", async () => {
    const [before, last] = [projects.peek(), borrowed];
    notice.value = undefined;
    labels.value = undefined;
    for (const seed of await example.seeds()) {
      await open(seed);
    }
    picture.value = example.picture ? await fetchFile("sample", example.picture) : picture.peek();
    showTab(example.tab);
    const opened = projects.peek().filter((project) => !before.includes(project));
    borrowed = opened.map((project) => ({ project, text: project.recipe.peek().text }));
    for (const { project } of last.filter(({ project, text }) => project.recipe.peek().text === text)) {
      close(project);
    }
  });
}

/** Opens the program in the address, or the model of `pir view`. */
export function openAddress(): Promise<void> {
  return attempt("The link could not be opened", async () => {
    const shared = await sharedIn(location.hash);
    if (shared) {
      await open(shared);
    } else if (location.hash === "#model") {
      const { name, files } = JSON.parse(await (await fetchFile(".", "model.json")).text());
      await open({ name, files: await fetchFiles("model", files) });
    }
  });
}

/** Runs the stage that is shown, once it has caught up with the text. */
export async function runShown(): Promise<void> {
  const project = current.peek();
  showTab("run");
  await project?.refresh();
  const stage = project?.runnable.peek();
  if (stage && project?.run.isReady(stage) && project.obstacle.peek()?.depth !== 0) {
    project.depth.value = stage.depth;
    await project.run.start(stage, ocrPair.peek());
  }
}

/** Returns a name for a file made from a project. */
export function fileName({ name }: Project, extension: string): string {
  return (name.replace(/[^\p{L}\p{N}_-]+/gu, "-").replace(/^-|-$/g, "") || "model") + extension;
}

export function download(project: Project, { recipe }: Stage, extension: string): Promise<void> {
  const name = fileName(project, extension);
  return attempt(`${name} could not be written`, async () => {
    (await compiler.use({ label: `Writing ${name}` }, (engine) => engine.convert(recipe, name))).forEach(save);
  });
}

export function share(project: Project): Promise<void> {
  return attempt("The link could not be made", async () => {
    const source = project.stageAt(0);
    const { text = source?.text ?? "", shapes, passes } = project.recipe.peek();
    const typed = project.run.typed.peek().map((texts) => Object.fromEntries(texts));
    const link = await linkTo({ name: project.name, text, shapes, passes, typed });
    history.replaceState(null, "", link);
    const copied = await navigator.clipboard?.writeText(link).then(
      () => true,
      () => false,
    );
    const hasWeights = source && indexOf(source).ops.some((op) => op.parameter !== undefined);
    notice.value = {
      kind: "note",
      title: copied ? "Link copied" : "The link is in the address bar",
      detail: hasWeights ? "It carries the program, but not the weights." : undefined,
    };
  });
}
