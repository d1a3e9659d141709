// Gives weights to a program that was opened without them.
import type { Recipe } from "../engine/recipe.ts";
import type { Project } from "./project.ts";

type Files = NonNullable<Recipe["files"]>;

const isGraph = (name: string) => /\.(json|pdmodel|pir|tar)$|^(__model__|model)$/i.test(name);
const isSettings = (name: string) => /\.ya?ml$/i.test(name);

/** Loads a project again, with more files. A file of weights has no names in it, so the project's graph must supply them. */
export async function addFiles(project: Project, added: Files): Promise<void> {
  const { files = {} } = project.recipe.peek();
  const graph = Object.keys(files).find(isGraph) ?? "model.pir";
  if (/\.tar$/i.test(graph)) {
    throw new Error(`Nothing can be added to ${graph}. Unpack it, and open its folder.`);
  }
  const replacesSettings = Object.keys(added).some(isSettings);
  const all = Object.fromEntries(Object.entries(files).filter(([name]) => !(replacesSettings && isSettings(name))));
  all[graph] ??= new Blob([project.text]);
  for (const [name, file] of Object.entries(added)) {
    if (isSettings(name)) {
      all[name] = file;
    } else if (/params_*$/i.test(name)) {
      all[`${graph.replace(/\.\w+$/, "")}.pdiparams`] = file;
    }
  }
  await project.load(all);
  project.served = false;
  await project.refresh();
}
