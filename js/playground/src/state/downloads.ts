// What leaves the page as a file or through the clipboard.
import type { Tensor } from "paddle-pir";
import { compiler } from "../engine/client.ts";
import { save } from "../files/save.ts";
import type { Project } from "./project.ts";
import { attempt, notice } from "./workspace.ts";

export function fileName(name: string, extension: string): string {
  return (name.replace(/[^\p{L}\p{N}_-]+/gu, "-").replace(/^-|-$/g, "") || "model") + extension;
}

/** Saves a file that may fail to be made. */
export function saveAs(name: string, make: () => BlobPart | Promise<BlobPart>): Promise<void> {
  return attempt(`${name} could not be written`, async () => save(new File([await make()], name)));
}

export function copy(text: string): Promise<boolean> {
  return Promise.resolve(navigator.clipboard?.writeText(text).then(() => true)).then(Boolean, () => false);
}

/** Saves tensors as one .npz. Those of several ranks are called NAME.RANK. */
export function saveArrays(stem: string, results: { name: string; tensors: Tensor[] }[]): Promise<void> {
  const arrays = new Map<string, Tensor>();
  for (const [i, { name, tensors }] of results.entries()) {
    for (const [rank, tensor] of tensors.entries()) {
      const key = tensors.length > 1 ? `${name}.${rank}` : name;
      arrays.set(arrays.has(key) ? `${key}_${i}` : key, tensor);
    }
  }
  const name = fileName(stem, ".npz");
  return saveAs(name, () =>
    compiler.use({ label: `Writing ${name}` }, (engine) => engine.writeNPZ(Object.fromEntries(arrays))),
  );
}

/** Saves the step that is shown. If that cannot be made, only its source can be saved, as text. */
export function download(project: Project, extension: string): Promise<void> {
  const name = fileName(project.name, extension);
  const remark = (detail: string) => {
    notice.value = { kind: "note", title: `${name} was saved`, detail };
  };
  return attempt(`${name} could not be written`, async () => {
    await project.refresh();
    const [stage, obstacle, { text, shapes }] = [
      project.runnable.peek(),
      project.obstacle.peek(),
      project.recipe.peek(),
    ];
    const isBlocked = obstacle && obstacle.depth <= Math.max(project.depth.peek(), 0);
    if (isBlocked && extension === ".pir" && obstacle.depth === 0 && !obstacle.ofSizes) {
      save(new File([project.text], name));
      remark("It is the text as it stands, with its error, and without weights.");
      return;
    }
    if (isBlocked || !stage) {
      throw new Error(`Mend this first: ${obstacle?.message.split("\n")[0]}`);
    }
    // Printing would lose the comments and the labels.
    const isWritten = extension === ".pir" && stage.depth === 0 && text !== undefined;
    const files = await compiler.use({ label: `Writing ${name}` }, (engine) => engine.convert(stage.recipe, name));
    for (const file of files) {
      save(isWritten && file.name === name ? new File([text], name) : file);
    }
    if (stage.lacksWeights) {
      remark("The program has no weights. Drop its .pdiparams on the page, and download it again.");
    } else if (isWritten && Object.keys(shapes).length > 0) {
      remark("It is the text as you wrote it. The sizes above the graph are no part of that.");
    }
  });
}
