import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { root } from "../project.mjs";
import { det, pagePNG } from "../sample.mjs";
import { Pir, pir, recognizer, vision } from "./setup.mjs";

/** Returns a white image with two black bars. */
function bars() {
  const [width, height] = [128, 96];
  const data = new Uint8ClampedArray(4 * width * height).fill(255);
  for (let i = 0; i < width * height; i++) {
    if (Math.floor(i / width) % 48 >= 16 && Math.floor(i / width) % 48 < 32 && i % width >= 24 && i % width < 104) {
      data.fill(0, 4 * i, 4 * i + 3);
    }
  }
  return { width, height, data };
}

const detector = join(root, "core/vision/testdata/detector");

test("a predictor follows the model's .yml, also after an edit", async () => {
  const model = await vision.load(recognizer);
  const predictor = model.edit(model.print()).predictor();
  assert.equal(predictor.predict(bars()).task, "read-text");
  assert.equal(model.compile().run(predictor.prepare(bars())).length, 1);
  assert.throws(() => predictor.predict({ ...bars(), width: 5 }), { code: "input" });
});

test("options describe a model without one", () => {
  const model = vision.parse(`%x = "data"() {name:"x",shape:[1,3,-1,-1],dtype:float32}
    %grey = "mean"(%x) {axis:[1],keepdim:true}
    %ink = "scale"(%grey) {scale:-1}
    %both = "builtin.combine"(%grey, %ink)
    %scores = "concat"(%both) {axis:1}
    %out = "fetch"(%scores) {name:"scores",col:0}`);
  assert.throws(() => model.predictor(), { code: "no-task" });
  const { mask, classes } = model.predictor({ task: "segment", labels: ["paper", "ink"] }).predict(bars());
  assert.deepEqual([mask.width, mask.height, mask.data[0], mask.data[20 * 128 + 64]], [128, 96, 0, 1]);
  assert.deepEqual(
    classes.map(({ label }) => label),
    ["paper", "ink"],
  );
});

test("OCR tells its progress, and stops at a throw", async () => {
  const ocr = vision.ocr({ det: await vision.load(detector), rec: await vision.load(recognizer) });
  const steps = [];
  ocr.read(bars(), { onProgress: (read, found) => steps.push(`${read}/${found}`) });
  assert.deepEqual(steps, ["0/2", "1/2", "2/2"]);
  assert.throws(() => ocr.read(bars(), { onProgress: () => assert.fail("enough") }), /enough/);
  const foreign = await pir.load(recognizer);
  assert.throws(() => vision.ocr({ det: foreign, rec: foreign }), /this instance/);
});

test("a page of a TIFF is parsed into blocks and Markdown", async () => {
  const playground = join(root, "js/playground");
  const det = await vision.load(join(playground, "src/examples/detector.pir"));
  const scan = await vision.openImage(join(playground, "test/pages.tif"));
  assert.equal(scan.length, 2);
  const { blocks, markdown } = vision.ocr({ det, rec: await vision.load(recognizer) }).parse(scan.page(2));
  assert.equal(blocks.flatMap(({ lines }) => lines).length, 6);
  assert.match(markdown, /^One model finds the lines,/);
  assert.throws(() => scan.page(3), /page/);
});

test("an unknown option is an error", async () => {
  const [det, rec] = [await vision.load(detector), await vision.load(recognizer)];
  const ocr = vision.ocr({ det, rec });
  const refuses = (call, message) => assert.throws(call, { code: "input", message });
  refuses(() => ocr.read(bars(), { maxside: 960 }), /unknown option "maxside", want maxSide/);
  refuses(() => ocr.parse(bars(), { min_score: 0.5 }), /"min_score", want minScore/);
  refuses(() => vision.ocr({ det, rec, lang: "en" }), /"lang", want one of det, rec, /);
  refuses(() => rec.predictor({ topk: 1 }), /"topk"/);
  refuses(() => rec.compile({ threads: 2 }), /"threads"/);
  refuses(() => rec.compile().run({}, { timeout: 5 }), /"timeout"/);
  refuses(() => rec.gradient({ wrt: ["x"] }), /"wrt"/);
  await assert.rejects(Pir.create({ Vision: true }), { code: "input", message: /"Vision", want vision/ });
});

test("a predictor takes a precision", async () => {
  const model = await vision.load(recognizer);
  const page = (await vision.openImage(join(root, "examples/sample/hello.png"))).page(1);
  const [exact, rounded] = ["float32", "int8"].map(
    (precision) => model.predictor({ precision }).predict(page).lines[0],
  );
  assert.equal(rounded.text, exact.text);
  assert.notEqual(rounded.score, exact.score);
  assert.throws(() => model.predictor({ precision: "int4" }), /int4/);
});

test("parsing lowers a layout model's threshold, unless one was given", async () => {
  const layout = vision.parse(`%x = "data"() {name: "image", shape: [1, 3, 32, 32], dtype: float32}
    %boxes = "assign_value"() {shape: [1, 6], dtype: float32, values: [0, 0.4, 0, 0, 1, 1]}
    %out = "fetch"(%boxes) {name: "boxes", col: 0}`);
  const ocr = vision.ocr({ det: await vision.load(det), rec: await vision.load(recognizer) });
  // The starts of the lines, twice side by side, are a table only if the model says so.
  const { width, height, data } = (await vision.openImage(pagePNG)).page(1);
  const starts = Array.from({ length: height }, (_, y) => data.subarray(4 * width * y, 4 * (width * y + 100)));
  const page = { width: 300, height, data: Buffer.concat(starts.flatMap((row) => [row, Buffer.alloc(400, 255), row])) };
  const hasTable = (threshold) =>
    /\|---\|/.test(
      ocr.parse(page, { layout: layout.predictor({ task: "detect", labels: ["table"], threshold }) }).markdown,
    );
  assert.deepEqual([hasTable(undefined), hasTable(0.5)], [true, false]);
});
