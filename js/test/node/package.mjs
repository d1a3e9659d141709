import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { Worker } from "node:worker_threads";
import { gzipSync } from "node:zlib";
import { root } from "../project.mjs";
import { pir, project } from "./setup.mjs";

const wasm = readFileSync(join(project, "node_modules/paddle-pir/dist/pir.wasm"));

test("pir.wasm is at most 3,500,000 bytes gzipped", (t) => {
  const size = gzipSync(wasm).length;
  t.diagnostic(`${size} bytes`);
  assert.ok(size <= 3_500_000, `it has ${size}: see docs/npm.md`);
});

test("the package sets no globals", () => {
  assert.equal(globalThis.Go, undefined);
});

test("a worker starts from a compiled module", async () => {
  const script = join(project, "worker.mjs");
  writeFileSync(
    script,
    `import { parentPort, workerData } from "node:worker_threads";
    import { Pir } from "paddle-pir";
    parentPort.postMessage((await Pir.create({ wasm: workerData })).passes());`,
  );
  const [passes] = await once(new Worker(script, { workerData: await WebAssembly.compile(wasm) }), "message");
  assert.deepEqual(passes, pir.passes());
});

test("the README's programs pass the type check", () => {
  const programs = readFileSync(join(root, "js/README.md"), "utf8").matchAll(/```js\n(.*?)```/gs);
  writeFileSync(join(project, "readme.mts"), Array.from(programs, ([, code]) => code).join(""));
  const tsc = join(root, "js/node_modules/.bin/tsc");
  const checked = spawnSync(tsc, ["--strict", "--noEmit", "--module", "nodenext", "readme.mts"], { cwd: project });
  assert.equal(checked.status, 0, String(checked.stdout));
});
