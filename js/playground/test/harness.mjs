// Starts pir view and Chromium, for the tests and the benchmark.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";

export { launchChromium as launch } from "../../test/chromium.mjs";

export const root = join(import.meta.dirname, "../../..");
export const pir = join(root, "bin/pir");
export const sample = join(root, "examples/sample");
export const desktop = { viewport: { width: 1280, height: 800 } };
export const phone = { viewport: { width: 390, height: 780 }, hasTouch: true, isMobile: true };

/** Starts a program that serves until it is stopped, and returns the address that it prints on a stream. */
export async function serve(stream, program, ...args) {
  const child = spawn(program, args);
  const failed = once(child, "exit").then(([status]) => Promise.reject(new Error(`${program} ended with ${status}`)));
  const [line] = await Promise.race([once(createInterface(child[stream]), "line"), failed]);
  return { url: /http:\S+/.exec(line)[0], stop: () => child.kill() };
}

export function view(...args) {
  return serve("stdout", pir, "view", "--no-browser", ...args);
}

/** Returns the text of a program of residual blocks, with at least that many ops. */
export function generatedProgram(ops) {
  const lines = ['%v0 = "data"() {name: "x", shape: [-1, 64], dtype: float32}'];
  let i = 0;
  for (; lines.length < ops - 1; i++) {
    lines.push(
      `%a${i} = "tanh"(%v${i})`,
      `%b${i} = "sigmoid"(%v${i})`,
      `%c${i} = "multiply"(%a${i}, %b${i})`,
      `%d${i} = "softmax"(%c${i}) {axis: -1}`,
      `%v${i + 1} = "add"(%d${i}, %v${i})`,
    );
  }
  return [...lines, `"fetch"(%v${i}) {name: "y", col: 0}`].join("\n");
}
