// Gives weights to a program that was opened without them.
import type { Recipe } from "../engine/recipe.ts";
import type { Project } from "./project.ts";

type Files = NonNullable<Recipe["files"]>;

const isGraph = (name: string) => /\.(json|pdmodel|pir)$/i.test(name);

/** Loads a project again, with more files. A file of weights has no names in it, so the project's graph must supply them. */
export async function addFiles(project: Project, added: Files): Promise<void> {
  const { files = {} } = project.recipe.peek();
  const graph = Object.keys(files).find(isGraph) ?? "model.pir";
  const all: Files = { ...files, [graph]: files[graph] ?? new Blob([project.text]) };
  for (const [name, file] of Object.entries(added).filter(([name]) => !isGraph(name))) {
    all[/params_*$/i.test(name) ? graph.replace(/\w+$/, "pdiparams") : name] = file;
  }
  await project.load(all);
  project.served = false;
  await project.refresh();
}
