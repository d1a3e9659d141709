import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { root } from "../project.mjs";
import { pir, recognizer, vision } from "./setup.mjs";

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
