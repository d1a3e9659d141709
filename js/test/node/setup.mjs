import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { install, root } from "../project.mjs";

export const project = install();
export const { OCRPool, Pir, PirError } = await import(pathToFileURL(join(project, "main.mjs")));
export const [pir, vision] = await Promise.all([Pir.create(), Pir.create({ vision: true })]);

export const recognizer = join(root, "examples/sample/reader");
export const graph = join(recognizer, "inference.json");

export const vector = (...values) => ({ dtype: "float32", shape: [values.length], data: Float32Array.from(values) });
