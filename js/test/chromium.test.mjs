import assert from "node:assert/strict";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { extname, join } from "node:path";
import { after, test } from "node:test";
import { chromium } from "playwright-core";
import { sample } from "./judge.mjs";
import { install, models, noModels, root, trainedModels } from "./project.mjs";

const folders = {
  pir: join(install(), "node_modules/paddle-pir/dist"),
  test: join(root, "js/test"),
  sample: join(root, "examples/sample"),
  models,
};

const server = createServer(async (request, response) => {
  const [, folder, ...path] = new URL(request.url, "http://localhost").pathname.split("/");
  try {
    const body = folder ? await readFile(join(folders[folder], ...path)) : "";
    response.setHeader("Content-Type", extname(request.url).endsWith("js") ? "text/javascript" : "text/html");
    response.end(body);
  } catch {
    response.writeHead(404).end();
  }
}).listen(0, "127.0.0.1");
await once(server, "listening");

const browser = await chromium.launch({ executablePath: process.env.PIR_CHROMIUM ?? "/usr/bin/chromium" });
after(async () => {
  await browser.close();
  server.close();
});
const page = await browser.newPage();
await page.goto(`http://127.0.0.1:${server.address().port}/`);
await page.evaluate(async () => {
  const { Pir } = await import("/pir/index.js");
  [globalThis.pir, globalThis.seeing] = await Promise.all([Pir.create(), Pir.create({ vision: true })]);
  globalThis.pixelsAt = async (url) => {
    const image = await createImageBitmap(await (await fetch(url)).blob());
    const canvas = new OffscreenCanvas(image.width, image.height).getContext("2d");
    canvas.drawImage(image, 0, 0);
    return canvas.getImageData(0, 0, image.width, image.height);
  };
  globalThis.judge = (await import("/test/judge.mjs")).judge;
});

test("the sample runs in a worker", async () => {
  const judged = await page.evaluate((sample) => {
    const code = `import { Pir } from "${origin}/pir/index.js";
      import { judge } from "${origin}/test/judge.mjs";
      postMessage(await judge(await Pir.create(), "${origin}/sample/reader", ${JSON.stringify(sample)}).catch(String));`;
    const worker = new Worker(URL.createObjectURL(new Blob([code], { type: "text/javascript" })), { type: "module" });
    return new Promise((resolve, reject) =>
      Object.assign(worker, { onmessage: (e) => resolve(e.data), onerror: reject }),
    );
  }, sample);
  assert.equal(judged, 1);
});

test("the trained models give Paddle's answers", { skip: noModels }, async (t) => {
  for (const model of trainedModels()) {
    await t.test(model.name, async () => {
      assert.ok((await page.evaluate((model) => judge(pir, `/models/${model.name}`, model), model)) > 0);
    });
  }
});

test("OCR reads a canvas", { skip: noModels }, async () => {
  const lines = await page.evaluate(async () => {
    const ocr = seeing.ocr({
      det: await seeing.load("/models/pir-ppocrv5-mobile-det/inference.json"),
      rec: await seeing.load("/models/pir-ppocrv5-mobile-rec/inference.json"),
    });
    return ocr.read(await pixelsAt("/sample/hello.png"));
  });
  assert.match(lines.map((line) => line.text).join(" "), /Hello from Paddle/);
});

test("a detector finds faces", { skip: noModels }, async () => {
  const { objects } = await page.evaluate(async () => {
    const files = ["model.pdmodel", "model.pdiparams", "infer_cfg.yml"].map((name) => `/models/blazeface/${name}`);
    return (await seeing.load(files)).predictor().predict(await pixelsAt("/models/images/faces.jpg"));
  });
  const [{ label, score, box }] = objects;
  assert.ok(label === "face" && score > 0.9 && box[0] < box[2] && box[1] < box[3], JSON.stringify(objects[0]));
});
