// The tests use the package as a stranger would: packed, and installed in an empty project.
import { execFileSync } from "node:child_process";
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after } from "node:test";
import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("../..", import.meta.url));
export const models = process.env.PIR_MODELS ?? join(root, "../shared/models");
export const noModels = !existsSync(models) && "set PIR_MODELS to a folder of real models";

/** Returns the folder of a new project, whose main.mjs exports the package. */
export function install() {
  const project = mkdtempSync(join(tmpdir(), "pir-"));
  after(() => rmSync(project, { recursive: true }));
  const npm = (...args) => execFileSync("npm", [...args, "--silent"], { cwd: project, encoding: "utf8" }).trim();
  writeFileSync(join(project, "package.json"), "{}");
  writeFileSync(join(project, "main.mjs"), 'export * from "paddle-pir";');
  // Packing takes seconds, so make does it once for all the tests.
  const tarball = process.env.PIR_PACKAGE ?? npm("pack", "--ignore-scripts", join(root, "js"));
  npm("install", "--offline", "--no-audit", tarball);
  return project;
}

/** Returns the real models that have trained weights and expected values. */
export function trainedModels() {
  const rows = readFileSync(join(models, "index.tsv"), "utf8").trim().split("\n");
  return rows
    .map((row) => row.split("\t"))
    .filter(([, weights, rtol]) => weights === "trained" && rtol !== "-")
    .map(([name, , rtol, atol]) => ({ name, rtol, atol, files: readdirSync(join(models, name)) }));
}
