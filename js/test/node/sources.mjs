import assert from "node:assert/strict";
import { cpSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { serve } from "../server.mjs";
import { Pir, project, recognizer, vision } from "./setup.mjs";

const image = { width: 32, height: 32, data: new Uint8Array(4 * 32 * 32).fill(255) };
const taskOf = async (source) => (await vision.load(source)).predictor().predict(image).task;

/** Returns a folder with the sample as model.json, and its .yml under each name. A name that is overruled holds rubbish. */
function folderWith(settings, ...overruled) {
  const folder = join(project, `with-${settings}`);
  mkdirSync(folder);
  const copies = {
    "inference.json": "model.json",
    "inference.pdiparams": "model.pdiparams",
    "inference.yml": settings,
  };
  for (const [from, to] of Object.entries(copies)) {
    cpSync(join(recognizer, from), join(folder, to));
  }
  for (const name of overruled) {
    writeFileSync(join(folder, name), "[");
  }
  return folder;
}

const own = folderWith("model.json.yml", "inference.yml");
const folders = { own, shared: folderWith("infer_cfg.yml", "deploy.yaml"), none: folderWith("notes.txt") };

test("a graph's own .yml comes before its folder's, however it is given", async () => {
  const names = ["model.json", "model.pdiparams", "inference.yml", "model.json.yml"];
  const files = names.map((name) => new File([readFileSync(join(own, name))], name));
  for (const source of [own, pathToFileURL(own), join(own, "model.json"), files, join(folders.shared, "model.json")]) {
    assert.equal(await taskOf(source), "read-text");
  }
});

for (const [kind, missing] of Object.entries({
  404: (response) => response.writeHead(404).end(),
  403: (response) => response.writeHead(403).end(),
  "its app's page": (response) => response.end("<!DOCTYPE html>\n<title>app</title>"),
})) {
  test(`a server that answers with ${kind} has no such file`, async (t) => {
    const { url, close } = await serve(folders, { missing });
    t.after(close);
    for (const path of ["own/model.json", "own/model.json?v=2", "shared/model.json", "shared/", "shared"]) {
      assert.equal(await taskOf(`${url}/${path}`), "read-text");
    }
    await assert.rejects(taskOf(`${url}/none/model.json`), { code: "no-task" });
    await assert.rejects(vision.load(`${url}/none/absent/`), { code: "not-found", message: /none of inference\.json/ });
    await assert.rejects(Pir.create({ wasm: `${url}/none/pir.wasm` }), {
      name: "PirError",
      message: /none\/pir\.wasm/,
    });
  });
}

test("a server's failure is not taken for a missing .yml", async (t) => {
  const { url, close } = await serve(folders, { missing: (response) => response.writeHead(500).end() });
  t.after(close);
  await assert.rejects(vision.load(`${url}/shared/model.json`), /model\.json\.yml: HTTP 500/);
});
