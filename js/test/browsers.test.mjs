import assert from "node:assert/strict";
import { dirname, join } from "node:path";
import { after, describe, test } from "node:test";
import { launchChromium } from "./chromium.mjs";
import { launchFirefox } from "./firefox.mjs";
import { sample } from "./judge.mjs";
import { install, models, noModels, root, trainedModels } from "./project.mjs";
import { det, pagePNG, pagesTIFF, pageText } from "./sample.mjs";
import { serve } from "./server.mjs";

const pirFolder = join(install(), "node_modules/paddle-pir/dist");
const site = await serve({
  pir: pirFolder,
  test: join(root, "js/test"),
  sample: join(root, "examples/sample"),
  detector: dirname(det),
  png: dirname(pagePNG),
  tiff: dirname(pagesTIFF),
  models,
});
const cdn = await serve({ dist: pirFolder }, { headers: { "Access-Control-Allow-Origin": "*" } });

async function open(launch) {
  const browser = await launch();
  after(() => browser.close());
  const page = await browser.newPage();
  await page.goto(site.url);
  await page.evaluate(async () => {
    const { OCRPool, Pir } = await import("/pir/index.js");
    [globalThis.pir, globalThis.seeing] = await Promise.all([Pir.create(), Pir.create({ vision: true })]);
    globalThis.pixelsAt = async (url) => {
      const image = await createImageBitmap(await (await fetch(url)).blob());
      const canvas = new OffscreenCanvas(image.width, image.height).getContext("2d");
      canvas.drawImage(image, 0, 0);
      return canvas.getImageData(0, 0, image.width, image.height);
    };
    Object.assign(globalThis, { OCRPool, sampleModels: { det: "/detector/detector.pir", rec: "/sample/reader" } });
    globalThis.judge = (await import("/test/judge.mjs")).judge;
  });
  return page;
}

const pages = { Chromium: await open(launchChromium), Firefox: await open(launchFirefox) };

test("the trained models give Paddle's answers in Chromium", { skip: noModels }, async (t) => {
  for (const model of trainedModels()) {
    await t.test(model.name, async () => {
      assert.ok((await pages.Chromium.evaluate((model) => judge(pir, `/models/${model.name}`, model), model)) > 0);
    });
  }
});

for (const [name, page] of Object.entries(pages)) {
  describe(name, () => {
    test("the sample runs in a worker that is made from a Blob, from the site's root", async () => {
      const judged = await page.evaluate((sample) => {
        const code = `import { Pir } from "${origin}/pir/index.js";
      import { judge } from "${origin}/test/judge.mjs";
      postMessage(await judge(await Pir.create(), "/sample/reader", ${JSON.stringify(sample)}).catch(String));`;
        const worker = new Worker(URL.createObjectURL(new Blob([code], { type: "text/javascript" })), {
          type: "module",
        });
        return new Promise((resolve, reject) =>
          Object.assign(worker, { onmessage: (e) => resolve(e.data), onerror: reject }),
        );
      }, sample);
      assert.equal(judged, 1);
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

    test("a pool takes a URL, a Blob, a File, bytes, an ImageData, an ImageBitmap, a canvas and an <img>", async () => {
      const { texts, isolated, width } = await page.evaluate(async () => {
        const pool = await OCRPool.create({ ...sampleModels, workers: 2 });
        const url = "/png/page.png";
        const blob = await (await fetch(url)).blob();
        const bitmap = await createImageBitmap(blob);
        const canvas = new OffscreenCanvas(bitmap.width, bitmap.height);
        canvas.getContext("2d").drawImage(bitmap, 0, 0);
        const image = Object.assign(new Image(), { src: url });
        await image.decode();
        const files = [url, URL.createObjectURL(blob), blob, new File([blob], "page.png"), await blob.arrayBuffer()];
        const calls = [...files, await pixelsAt(url), bitmap, canvas, image].map((source) => pool.read(source));
        canvas.width = 1; // A call has taken what it showed.
        const texts = (await Promise.all(calls)).map(([{ text }]) => text);
        pool.dispose();
        return { texts, isolated: crossOriginIsolated, width: bitmap.width };
      });
      assert.deepEqual({ texts, isolated, width }, { texts: Array(9).fill(pageText), isolated: false, width: 480 });
    });

    test("a pool from another origin parses a TIFF, after a call that was aborted", async () => {
      const { aborted, markdown } = await page.evaluate(async (cdn) => {
        const { OCRPool } = await import(`${cdn}/dist/vision-entry.js`);
        const pool = await OCRPool.create({ ...sampleModels, workers: 2 });
        const controller = new AbortController();
        const options = { signal: controller.signal, onProgress: ({ lines }) => lines && controller.abort() };
        const aborted = await pool.read("/tiff/pages.tif", options).catch(({ name }) => name);
        const { markdown } = await pool.parse("/tiff/pages.tif");
        pool.dispose();
        return { aborted, markdown };
      }, cdn.url);
      assert.equal(aborted, "AbortError");
      assert.equal(markdown.match(/One model finds the lines,/g).length, 3);
    });

    test("a worker whose script is missing is an error", async () => {
      const failure = await page.evaluate(async () => {
        const { Worker } = globalThis;
        globalThis.Worker = class extends Worker {
          constructor(_, options) {
            super("/pir/absent.js", options);
          }
        };
        const { code, message } = await OCRPool.create(sampleModels).catch((error) => error);
        globalThis.Worker = Worker;
        return { code, message };
      });
      assert.deepEqual(failure, { code: "crashed", message: "a worker has crashed: its script could not be loaded" });
    });
  });
}
