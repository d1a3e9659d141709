import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { getEventListeners, once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { OCRPool, project, vision } from "./node/setup.mjs";
import { models, noModels } from "./project.mjs";
import { det, pagePNG, pagesTIFF, pageText, rec } from "./sample.mjs";
import { serve } from "./server.mjs";

const wasm = await WebAssembly.compile(readFileSync(join(project, "node_modules/paddle-pir/dist/ocr.wasm")));

/** The workers that have not ended, each with the methods that it has been asked for. */
const running = new Map();
process.on("worker", (worker) => {
  const post = worker.postMessage;
  worker.postMessage = (request, transfer) => {
    running.get(worker)?.push(request.method);
    worker.emit(`asked to ${request.method}`);
    post.call(worker, request, transfer);
  };
  running.set(worker, []);
  worker.once("exit", () => running.delete(worker));
});

/** Returns a pool that lasts for a test, and its first workers. */
async function start(t, options) {
  const others = new Set(running.keys());
  const pool = await OCRPool.create({ det, rec, wasm, ...options });
  t.after(() => pool.dispose());
  return [pool, [...running.keys()].filter((worker) => !others.has(worker))];
}

const [pool, workers] = await start({ after }, { workers: 2 });
const alone = vision.ocr({ det: await vision.load(det), rec: await vision.load(rec) });
const pixels = (await vision.openImage(pagePNG)).page(1);

/** Returns a white sheet with copies of the sample page on it, at these places. */
function sheetOf(width, height, ...places) {
  const data = new Uint8Array(4 * width * height).fill(255);
  for (const [x, y] of places) {
    for (let row = 0; row < pixels.height; row++) {
      data.set(pixels.data.subarray(4 * row * pixels.width, 4 * (row + 1) * pixels.width), 4 * ((y + row) * width + x));
    }
  }
  return { width, height, data };
}

/** A detector that never ends on an image that is mostly black. */
const hanging = {
  "hanging.pir": new Blob([
    readFileSync(det, "utf8").replace(
      /"fetch".*/,
      `%level = "mean"(%x)
      %zero = "full"() {shape: [], value: 0}
      %go = "less_than"(%level, %zero)
      %n = "while"(%go, %zero) {
      ^%i: tensor<f32>
        %next = "increment"(%i) {value: 1}
        "cf.yield"(%go, %next)
      }
      %late = "add"(%lines, %n)
      "fetch"(%late) {name: "lines", col: 0}`,
    ),
  ]),
};
const black = { width: 64, height: 64, data: new Uint8Array(4 * 64 * 64).map((_, i) => (i % 4 === 3 ? 255 : 0)) };

test("a pool takes a path, a URL, a Blob, a File, bytes and pixels", async () => {
  const bytes = readFileSync(pagePNG);
  const server = await serve({ sample: join(pagePNG, "..") });
  const locations = [pagePNG, pathToFileURL(pagePNG), `${server.url}/sample/page.png`];
  const contents = [new Blob([bytes]), new File([bytes], "page.png"), bytes, new Uint8Array(bytes).buffer, pixels];
  const want = [{ number: 1, ...alone.readPage(pixels), text: pageText }];
  assert.deepEqual(
    want[0].lines[0].words.map(({ text }) => text),
    "One model finds the lines,".split(" "),
  );
  for (const pages of await Promise.all([...locations, ...contents].map((image) => pool.read(image)))) {
    assert.deepEqual(pages, want);
  }
  assert.deepEqual(bytes, readFileSync(pagePNG));
  server.close();
});

test("two workers share a page's tiles and lines, and give the answer of one thread", async () => {
  const sheet = sheetOf(800, 1000, [0, 0], [160, 400], [320, 800]);
  const want = alone.readPage(sheet);
  assert.equal(want.lines.length, 9);
  // The first to be asked for a tile is held until the other is, and so for a line.
  const restorers = ["detect", "recognize"].flatMap((method) => {
    const both = Promise.all(workers.map((worker) => once(worker, `asked to ${method}`)));
    return workers.map((worker) => {
      const post = worker.postMessage;
      worker.postMessage = (request, transfer) => {
        if (request.method !== method) {
          return post(request, transfer);
        }
        worker.emit(`asked to ${method}`);
        void both.then(() => post(request, transfer));
      };
      return () => Object.assign(worker, { postMessage: post });
    });
  });
  const [{ number, text, ...page }] = await pool.read(sheet);
  for (const restore of restorers.reverse()) {
    restore();
  }
  assert.deepEqual(page, want);
});

test("a page that is upside down is read, and says so", async () => {
  const data = new Uint8Array(new Uint32Array(pixels.data.slice().buffer).reverse().buffer);
  const [{ turn, text }] = await pool.read({ ...pixels, data });
  assert.deepEqual([turn, text], [180, pageText]);
});

test("the pages of a TIFF come in order, with progress", async () => {
  const [steps, given] = [[], []];
  const pages = await pool.read(pagesTIFF, {
    onProgress: (step) => steps.push(step),
    onPage: (page) => given.push(page),
  });
  const scan = await vision.openImage(pagesTIFF);
  assert.deepEqual(
    pages.map(({ number, lines }) => [number, lines]),
    [1, 2].map((number) => [number, alone.read(scan.page(number))]),
  );
  assert.deepEqual(given, pages);
  assert.deepEqual(steps[0], { done: 0, pages: 2, pagesRead: 0, lines: 0, linesRead: 0 });
  assert.deepEqual(steps.at(-1), { done: 1, pages: 2, pagesRead: 2, lines: 9, linesRead: 9 });
  assert.ok(steps.slice(1).every(({ done }, i) => done > steps[i].done));
  assert.deepEqual(await pool.read(pagesTIFF, { pages: [2] }), [pages[1]]);
  await assert.rejects(pool.read(pagesTIFF, { pages: [3] }), { code: "input", message: /from 1 to 2/ });
});

test("a file is parsed into blocks and Markdown, as by one worker", async (t) => {
  const [single] = await start(t, { workers: 1 });
  const parsed = await pool.parse(pagesTIFF);
  assert.deepEqual(parsed, await single.parse(pagesTIFF));
  assert.equal(parsed.markdown.match(/One model finds the lines,/g).length, 3);
  const { blocks, markdown } = parsed.pages[0];
  assert.deepEqual({ blocks, markdown }, alone.parse((await vision.openImage(pagesTIFF)).page(1)));
});

test("a blank image has no lines", async () => {
  const { pages, markdown } = await pool.parse(sheetOf(900, 900));
  assert.deepEqual([pages[0].lines, pages[0].text, markdown], [[], "", ""]);
});

test("a bad call fails alone, and names its cause", async () => {
  const good = pool.read(pagePNG);
  await assert.rejects(pool.read(new File(["no image"], "notes.png")), { name: "PirError", message: /^notes\.png: / });
  await assert.rejects(pool.read(`${pagePNG}.absent`), { code: "not-found" });
  await assert.rejects(pool.read({ ...pixels, width: 5 }), { code: "input" });
  await assert.rejects(pool.read(5), { code: "input", message: /an image must be/ });
  await assert.rejects(pool.read(pixels, { maxside: 960 }), { code: "input", message: /"maxside", want maxSide/ });
  await assert.rejects(pool.read(pixels, { threshold: 7 }), { code: "input", message: /threshold/ });
  await assert.rejects(pool.read(pixels, { onProgress: ({ linesRead }) => assert.ok(!linesRead, "enough") }), /enough/);
  assert.equal((await good)[0].text, pageText);
});

test("a pool that cannot start names the model, and leaves no worker", async () => {
  const others = new Set(running.keys());
  await assert.rejects(OCRPool.create({ det: rec, rec, wasm, workers: 1 }), /det: .*want find-text/);
  await assert.rejects(OCRPool.create({ det, rec, table: rec, wasm, workers: 1 }), /table: .*want table/);
  await assert.rejects(OCRPool.create({ det, wasm }), { code: "input", message: /det and rec/ });
  await assert.rejects(OCRPool.create({ det, rec, threads: 2 }), { code: "input", message: /"threads"/ });
  await assert.rejects(OCRPool.create({ det, rec, workers: 0 }), { code: "input", message: /from 1 to 64/ });
  await Promise.all([...running.keys()].filter((worker) => !others.has(worker)).map((worker) => once(worker, "exit")));
});

test("a signal rejects the calls that run and those that wait, and they tell nothing more", async () => {
  const controller = new AbortController();
  const { signal } = controller;
  let late = 0;
  const onProgress = ({ linesRead }) => {
    late += signal.aborted;
    return linesRead && controller.abort(new Error("never mind"));
  };
  const calls = Array.from({ length: 20 }, () => pool.read(pixels, { signal, onProgress }));
  await Promise.all(calls.map((call) => assert.rejects(call, /never mind/)));
  await assert.rejects(pool.read(pixels, { signal: AbortSignal.abort() }), { name: "AbortError" });
  assert.equal((await pool.read(pixels))[0].text, pageText);
  assert.deepEqual([late, getEventListeners(signal, "abort")], [0, []]);
});

test("a worker that does not stop is ended and replaced, as is one that crashes", async (t) => {
  const [stuck, [first]] = await start(t, { det: hanging, workers: 1 });
  const controller = new AbortController();
  first.once("asked to detect", () => controller.abort());
  const [replacement, ended] = [once(process, "worker"), once(first, "exit")];
  await assert.rejects(stuck.read(black, { signal: controller.signal }), { name: "AbortError" });
  const doomed = stuck.read(black);
  const [[second]] = await Promise.all([replacement, ended]);
  second.once("asked to detect", () => second.terminate());
  await assert.rejects(doomed, { code: "crashed", message: /a worker has crashed: it ended/ });
  assert.equal((await stuck.read(pixels))[0].text, pageText);
  await assert.rejects(stuck.read(black, { timeoutMs: 20 }), { code: "timeout" });
});

test("disposal rejects the calls and ends the workers", async (t) => {
  const [stuck, [worker]] = await start(t, { det: hanging, workers: 1 });
  const ended = once(worker, "exit");
  worker.once("asked to detect", () => queueMicrotask(() => stuck.dispose()));
  await Promise.all([1, 2, 3].map(() => assert.rejects(stuck.read(black), { code: "closed" })));
  await assert.rejects(stuck.read(pixels), { code: "closed" });
  await ended;
});

test("Node waits for a call, and ends without disposal", () => {
  const program = `import { OCRPool } from "paddle-pir/vision";
    const [det, rec, page] = process.argv.slice(1);
    globalThis.pool = await OCRPool.create({ det, rec, workers: 2 });
    pool.read(page).then(([{ text }]) => process.stdout.write(text));`;
  const args = ["--input-type=module", "-e", program, det, rec, pagePNG];
  assert.equal(execFileSync(process.execPath, args, { cwd: project, encoding: "utf8" }), pageText);
});

test("trained models read a turned page in int8, as on one thread", { skip: noModels }, async (t) => {
  const names = { det: "PP-OCRv6_tiny_det", rec: "PP-OCRv6_tiny_rec", orientation: "PP-LCNet_x1_0_doc_ori" };
  const paths = Object.entries(names).map(([part, name]) => [part, join(models, "../trained", name)]);
  const loaded = Object.fromEntries(
    await Promise.all(paths.map(async ([part, path]) => [part, await vision.load(path)])),
  );
  const sheet = sheetOf(480, 480, [0, 40], [0, 250]);
  new Uint32Array(sheet.data.buffer).reverse();
  const [trained] = await start(t, { ...Object.fromEntries(paths), precision: "int8", workers: 2 });
  const [{ turn, text, lines }] = await trained.read(sheet);
  assert.deepEqual([turn, text], [180, pageText + pageText]);
  assert.deepEqual(lines, vision.ocr({ ...loaded, precision: "int8" }).read(sheet));
  assert.notDeepEqual(lines, vision.ocr(loaded).read(sheet));
});
