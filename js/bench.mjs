// Times pir against onnxruntime-web under Node on one thread, and pir's sandbox against both.
// Usage: node bench.mjs PIR_BINARY ORT_PROJECT WORK MODEL...; WORK has NAME/bench.npz and NAME/model.onnx for each.
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { basename, join, resolve } from "node:path";
import { gzipSync } from "node:zlib";
import { Pir } from "./dist/index.js";

const [binary, ortProject, work, ...models] = process.argv.slice(2);
const ort = createRequire(`${resolve(ortProject)}/`)("onnxruntime-web");
ort.env.wasm.numThreads = 1;
ort.env.logLevel = "error";

const rounds = 8;

/** Returns the least milliseconds of each engine. They take turns, so that a busy machine slows them alike. */
async function race(...engines) {
  const best = engines.map(() => Infinity);
  for (let round = 0; round < rounds; round++) {
    for (const [i, run] of engines.entries()) {
      const start = performance.now();
      await run();
      best[i] = Math.min(best[i], performance.now() - start);
    }
  }
  return best;
}

function sandboxed(model, inputs) {
  const args = ["bench", model, "--sandbox", "--inputs", inputs, "--seconds", "1", "--json"];
  return JSON.parse(execFileSync(binary, args)).min_ms;
}

const pir = await Pir.create();
const table = {};
for (const folder of models) {
  const name = basename(folder);
  const npz = join(work, name, "bench.npz");
  const inputs = await pir.readNPZ(npz);
  const model = await pir.load(readdirSync(folder).map((file) => join(folder, file)));
  const session = model.compile();
  const peer = await ort.InferenceSession.create(readFileSync(join(work, name, "model.onnx")), { logSeverityLevel: 3 });
  const feeds = Object.fromEntries(
    Object.entries(inputs).map(([feed, { dtype, data, shape }]) => [feed, new ort.Tensor(dtype, data, shape)]),
  );
  const [ours, theirs] = await race(
    () => session.run(inputs),
    () => peer.run(feeds),
  );
  session.dispose();
  model.dispose();
  await peer.release();
  const boxed = sandboxed(folder, npz);
  table[name] = {
    "pir ms": Number(ours.toFixed(1)),
    "onnxruntime-web ms": Number(theirs.toFixed(1)),
    "pir / peer": Number((ours / theirs).toFixed(2)),
    "sandbox ms": Number(boxed.toFixed(1)),
    "sandbox / Node": Number((boxed / ours).toFixed(2)),
  };
}
console.table(table);
for (const file of ["pir.wasm", "ocr.wasm"]) {
  const { length } = gzipSync(readFileSync(new URL(`dist/${file}`, import.meta.url)), { level: 9 });
  console.log(`${file}: ${(length / 1e6).toFixed(2)} MB gzipped`);
}
