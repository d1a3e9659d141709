// What the menus, the empty page and the address bar do.
import { effect } from "@preact/signals";
import { compiler } from "../engine/client.ts";
import { rulesStep } from "../engine/recipe.ts";
import type { Example } from "../examples/examples.ts";
import { choose, entriesOf, fetchFile, fetchServed, readText } from "../files/gather.ts";
import { isLink, linkTo, sharedIn } from "../files/link.ts";
import { type Entry, type Sorted, sortFiles } from "../files/sort.ts";
import { copy } from "./downloads.ts";
import { labelsFor, pipeline } from "./pipeline.ts";
import { indexOf, type Project } from "./project.ts";
import { isReady, usesOCR } from "./run.ts";
import { saveSession } from "./session.ts";
import { addFiles } from "./weights.ts";
import { attempt, current, notice, open, projects, showTab } from "./workspace.ts";

/** Replaces each TIFF, which browsers do not read, by its pages. */
async function withPages(images: File[]): Promise<File[]> {
  const pagesOf = (image: File) =>
    compiler
      .use({ label: `Decoding ${image.name}` }, (engine) => engine.pagesOf(image))
      .catch((error: Error) => Promise.reject(Object.assign(error, { message: `${image.name}: ${error.message}` })));
  return (await Promise.all(images.map((image) => (/\.tiff?$/i.test(image.name) ? pagesOf(image) : image)))).flat();
}

async function give(project: Project, { parts, images, arrays, labels, rules }: Sorted): Promise<void> {
  const { run } = project;
  if (parts) {
    await attempt(`${Object.keys(parts).join(" and ")} did not fit ${project.name}`, async () => {
      await addFiles(project, parts);
      notice.value = { kind: "note", title: `${project.name} now has ${Object.keys(parts).join(" and ")}` };
    });
  }
  if (rules) {
    const passes = [...project.recipe.peek().passes, rulesStep(await readText(rules))];
    project.setPasses(passes, passes.length);
    showTab("passes");
  }
  run.images.value = images.length > 0 ? await withPages(images) : run.images.peek();
  run.arrays.value = arrays.length > 0 ? arrays : run.arrays.peek();
  labelsFor(project).value = labels ?? labelsFor(project).peek();
  if (labels || images.length + arrays.length > 0) {
    run.source.value = arrays.length > 0 ? "arrays" : "image";
    showTab("run");
  }
}

/** Opens the models among some files. If there are none, the files are for the model that is shown. */
export function openFiles(entries: Promise<Entry[]>): Promise<void> {
  return attempt("The files could not be read", async () => {
    const given = await entries;
    const [sorted, project] = [await sortFiles(given, current.peek() !== undefined), current.peek()];
    notice.value = undefined;
    if (sorted.models.length > 0) {
      for (const { run } of await open(sorted.models)) {
        run.images.value = await withPages(run.images.peek());
      }
    } else if (project) {
      await give(project, sorted);
    } else if (given.length > 0) {
      notice.value = { kind: "note", title: "That is an input. Open a model, and then drop it again." };
    }
  });
}

export const chooseFiles = () => openFiles(choose({ multiple: true }).then(entriesOf));
export const chooseFolder = () => openFiles(choose({ webkitdirectory: true }).then(entriesOf));

/** The projects of the last example. They make way for the next, unless they were edited. */
let borrowed: Project[] = [];

export function openExample(example: Example): Promise<void> {
  return attempt("The example could not be opened", async () => {
    notice.value = undefined;
    const images = example.image ? [await fetchFile("sample", example.image)] : [];
    const seeds = (await example.seeds()).map((seed) => ({ ...seed, images }));
    borrowed = await open(seeds, borrowed);
    showTab(example.tab);
  });
}

/** Takes a link out of the address bar as soon as it no longer holds the project's program, or the project is closed. */
export function dropLinkOnChange(project: Project): void {
  const [link, { text, shapes, passes }, typed] = [location.hash, project.recipe.peek(), project.run.typed.peek()];
  const stop = effect(() => {
    const now = project.recipe.value;
    const hasChanged = now.text !== text || now.shapes !== shapes || now.passes !== passes;
    if (hasChanged || project.run.typed.value !== typed || !projects.value.includes(project)) {
      stop();
      if (location.hash === link && isLink(link)) {
        history.replaceState(null, "", location.pathname);
      }
    }
  });
}

/** Opens the program in the address, or the model of `pir view`. */
export function openAddress(): Promise<void> {
  return attempt("The link could not be opened", async () => {
    const shared = await sharedIn(location.hash);
    if (shared) {
      (await open([shared])).forEach(dropLinkOnChange);
    } else if (location.hash === "#model") {
      await open([await fetchServed()]);
    }
  });
}

/** Runs the stage that is shown, once it has caught up with the text. */
export async function runShown(): Promise<void> {
  const project = current.peek();
  showTab("run");
  await project?.refresh();
  const [stage, models] = [project?.runnable.peek(), pipeline.peek()];
  const setup = stage && project?.run.setupFor(stage, models);
  if (!project || !setup || !isReady(setup) || project.obstacle.peek()?.depth === 0) {
    return;
  }
  const broken = Object.values(models ?? {}).find((used) => used?.obstacle.peek()?.depth === 0);
  if (usesOCR(setup.task) && broken) {
    notice.value = { kind: "error", title: `${broken.name} has an error`, detail: "Mend it, and then run again." };
    return;
  }
  project.depth.value = setup.stage.depth;
  await project.run.start(setup);
}

export function share(project: Project): Promise<void> {
  return attempt("The link could not be made", async () => {
    const { name, text, run } = project;
    const { shapes, passes } = project.recipe.peek();
    const link = await linkTo({ name, text, shapes, passes, typed: run.typedRecords });
    if (!projects.peek().includes(project)) {
      return; // It was closed meanwhile.
    }
    history.replaceState(null, "", link);
    saveSession();
    dropLinkOnChange(project);
    const source = project.stageAt(0);
    const hasWeights = source && indexOf(source).ops.some((op) => op.parameter !== undefined);
    notice.value = {
      kind: "note",
      title: (await copy(link)) ? "Link copied" : "The link is in the address bar",
      detail: hasWeights ? "It carries the program, but not the weights." : undefined,
    };
  });
}
