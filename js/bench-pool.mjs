// Times OCRPool in Chromium with one worker and with two, against onnxruntime-web with two threads, and finds the page's longest stall.
// Usage: node bench-pool.mjs ORT_PROJECT ONNX_FOLDER DET REC IMAGE...; the folder has NAME.onnx for both models.
import { basename, dirname, join } from "node:path";
import { launchChromium } from "./test/chromium.mjs";
import { serve } from "./test/server.mjs";

const [ortProject, onnx, det, rec, ...images] = process.argv.slice(2);
const rounds = Number(process.env.ROUNDS ?? 3);

/** Runs in pir's page. A timer that ticks every 4 ms shows how long the page could not have answered its user. */
async function startPools() {
  const { OCRPool } = await import("/pir/vision-entry.js");
  globalThis.timed = async (work) => {
    const start = performance.now();
    let [last, stall] = [start, 0];
    const tick = () => {
      stall = Math.max(stall, performance.now() - last);
      last = performance.now();
    };
    const timer = setInterval(tick, 4);
    const value = await work();
    clearInterval(timer);
    tick();
    return { value, ms: last - start, stall };
  };
  globalThis.pools = {};
  const create = async (workers) => {
    pools[workers] = await OCRPool.create({ det: "/det/inference.json", rec: "/rec/inference.json", workers });
  };
  const cold = await timed(() => create(2));
  await create(1);
  return cold;
}

/** Runs in pir's page. The time is from the file's bytes to the lines in reading order. */
async function readWith({ url, workers }) {
  const file = await (await fetch(url)).blob();
  return timed(async () => (await pools[workers].read(file))[0].lines);
}

/** Runs in the peer's page. */
async function startPeer(urls) {
  globalThis.ort = await import("/ort/ort.wasm.min.mjs");
  ort.env.wasm.numThreads = 2;
  globalThis.sessions = [];
  for (const url of urls) {
    sessions.push(await ort.InferenceSession.create(url, { logSeverityLevel: 3 }));
  }
  if (!crossOriginIsolated || ort.env.wasm.numThreads !== 2) {
    throw new Error("onnxruntime-web has no second thread");
  }
}

/**
 * Runs in the peer's page, and returns the time of its two models alone, without decoding, cropping or finding boxes.
 * Like pir, the detector skips the blank margins, and a line is padded by 16 to 47 pixels.
 */
async function runPeer({ url, lines }) {
  const image = await createImageBitmap(await (await fetch(url)).blob());
  const roundUp = (size) => 32 * Math.ceil(size / 32);
  let ms = 0;
  const run = async (session, width, height, transform) => {
    const canvas = new OffscreenCanvas(width, height).getContext("2d", { willReadFrequently: true });
    canvas.setTransform(transform);
    canvas.drawImage(image, 0, 0);
    const { data } = canvas.getImageData(0, 0, width, height);
    const plane = width * height;
    const x = new Float32Array(3 * plane).map((_, i) => data[4 * (i % plane) + 2 - Math.floor(i / plane)] / 127.5 - 1);
    const start = performance.now();
    await session.run({ [session.inputNames[0]]: new ort.Tensor("float32", x, [1, 3, height, width]) });
    ms += performance.now() - start;
  };
  const [[left, right], [top, bottom]] = [0, 1].map((axis) => {
    const places = lines.flatMap(({ box }) => box.map((corner) => corner[axis]));
    return [Math.min(...places) - 32, Math.max(...places) + 32];
  });
  await run(sessions[0], roundUp(right - left), roundUp(bottom - top), new DOMMatrix().translate(-left, -top));
  for (const { box } of lines) {
    const [[x, y], [x1, y1], , [x3, y3]] = box;
    const width = (48 * Math.hypot(x1 - x, y1 - y)) / Math.hypot(x3 - x, y3 - y);
    const toImage = new DOMMatrix([(x1 - x) / width, (y1 - y) / width, (x3 - x) / 48, (y3 - y) / 48, x, y]);
    await run(sessions[1], roundUp(width + 16), 48, toImage.inverse());
  }
  return ms;
}

const folders = {
  pir: join(import.meta.dirname, "dist"),
  ort: join(ortProject, "node_modules/onnxruntime-web/dist"),
  ...Object.fromEntries(images.map((image, i) => [i, dirname(image)])),
  onnx,
  det,
  rec,
};
const isolation = { "Cross-Origin-Opener-Policy": "same-origin", "Cross-Origin-Embedder-Policy": "require-corp" };
const browser = await launchChromium();
try {
  const [ours, theirs] = [await browser.newPage(), await browser.newPage()];
  await ours.goto((await serve(folders)).url);
  await theirs.goto((await serve(folders, { headers: isolation })).url);
  const started = await ours.evaluate(startPools);
  console.log(
    `two workers start in ${started.ms.toFixed(0)} ms, with a longest stall of ${started.stall.toFixed(0)} ms`,
  );
  await theirs.evaluate(
    startPeer,
    [det, rec].map((model) => `/onnx/${basename(model)}.onnx`),
  );
  const table = {};
  for (const [i, image] of images.entries()) {
    const url = `/${i}/${basename(image)}`;
    const [one, two, peer] = [[], [], []];
    // They take turns, so that a busy machine slows them alike.
    for (let round = 0; round < rounds; round++) {
      one.push(await ours.evaluate(readWith, { url, workers: 1 }));
      two.push(await ours.evaluate(readWith, { url, workers: 2 }));
      peer.push({ ms: await theirs.evaluate(runPeer, { url, lines: one[0].value }) });
    }
    if (two.some(({ value }) => JSON.stringify(value) !== JSON.stringify(one[0].value))) {
      throw new Error(`${image}: two workers give other lines than one`);
    }
    const [oneMs, twoMs, peerMs] = [one, two, peer].map((runs) => Math.round(Math.min(...runs.map(({ ms }) => ms))));
    table[basename(image)] = {
      lines: one[0].value.length,
      "1 worker, ms": oneMs,
      "2 workers, ms": twoMs,
      speedup: Number((oneMs / twoMs).toFixed(2)),
      "onnxruntime-web, ms": peerMs,
      "pir / peer": Number((twoMs / peerMs).toFixed(2)),
      "longest stall, ms": Math.round(Math.max(...[...one, ...two].map(({ stall }) => stall))),
    };
  }
  console.table(table);
} finally {
  await browser.close();
}
