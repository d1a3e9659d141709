import assert from "node:assert/strict";
import { page, scenario, user, write } from "./fixture.mjs";
import { generatedProgram } from "./harness.mjs";
import { eventually, shows } from "./user.mjs";

const heading = user.inspector.getByRole("heading", { level: 2 });
const card = (title) => user.graph.locator(".card", { hasText: title }).first();

scenario("the graph folds parameters and constants, and has types on its edges", async () => {
  await user.example("The sample recognizer", "recognizer");
  await shows(user.titles, /^data x,conv2d,conv2d,batch_norm_,relu/);
  await shows(card("conv2d").locator(".row text"), ["filter", "f32 1×3×1×1"]);
  await shows(user.tags, /^f32 N×3×32×W,f32 N×1×32×W/);
  await user.example("Loops", "loop");
  await shows(card("greater_than").locator(".row text"), ["y", "1"]);
});

scenario("cards lie below what they read, and never on each other", async () => {
  await user.example("Gradients", "gradients");
  await user.button("Compare").click();
  await user.button("Fit").click();
  await shows(user.titles, /fetch w@GRAD/);
  const boxes = await user.graph
    .locator(".card .body")
    .evaluateAll((all) => all.map((body) => body.getBoundingClientRect().toJSON()));
  const overlap = (a, b) => a !== b && a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
  assert.ok(boxes.length > 15 && !boxes.some((a) => boxes.some((b) => overlap(a, b))));
  const tops = await Promise.all(
    ["data x", "matmul", "tanh", "fetch x@GRAD"].map(async (title) => (await card(title).boundingBox()).y),
  );
  assert.deepEqual(
    tops,
    [...new Set(tops)].sort((a, b) => a - b),
  );
});

scenario("a chain with side branches runs straight down", async () => {
  const links = Array.from({ length: 4 }, (_, i) => [
    `%bias${i} = "data"() {name: "bias${i}", shape: [1], dtype: float32}`,
    `%v${i + 2} = "add"(%v${i + 1}, %bias${i})`,
  ]);
  const start = ['%v0 = "data"() {name: "x", shape: [1], dtype: float32}', '%v1 = "tanh"(%v0)'];
  await user.open(write("chain.pir", [...start, ...links.flat()].join("\n")));
  const adds = user.titles.getByText("add");
  await shows(adds, ["add", "add", "add", "add"]);
  const lefts = await adds.evaluateAll((all) => all.map((title) => title.getBoundingClientRect().x));
  assert.equal(new Set(lefts).size, 1);
});

scenario("regions collapse in place, and open", async () => {
  await user.example("Loops", "loop");
  await shows(user.graph.locator(".frame"), ["body", "then", "else"]);
  const toggle = card("while").locator(".toggle");
  const before = await toggle.boundingBox();
  await toggle.click();
  await shows(user.titles, ["data n", "greater_than", "while 10 ops", "fetch steps"]);
  const after = await toggle.boundingBox();
  assert.ok(Math.hypot(after.x - before.x, after.y - before.y) < 3, `it went to ${after.x}, ${after.y}`);
  await card("while").locator(".title").click();
  await page.keyboard.press("Enter");
  await shows(user.graph.locator(".frame"), ["body", "then", "else"]);
});

scenario("the graph pans and zooms, by mouse and by keys", async () => {
  await user.example("Reductions", "reductions");
  const start = await card("data x").boundingBox();
  const moved = async () => {
    const { x, y } = await card("data x").boundingBox();
    return [Math.round(x - start.x), Math.round(y - start.y)];
  };
  const scale = async () => ((await card("data x").boundingBox()).width / start.width).toFixed(1);
  await page.mouse.move(500, 150);
  await page.mouse.down();
  await page.mouse.move(530, 190);
  await page.mouse.up();
  await eventually(moved, [30, 40]);
  await page.mouse.wheel(0, 100);
  await eventually(moved, [30, -60]);
  await page.keyboard.press("Shift+ArrowUp");
  await eventually(moved, [30, 20]);
  await page.keyboard.down("Control");
  await page.mouse.wheel(0, -100);
  await page.keyboard.up("Control");
  await eventually(scale, "1.3");
  await page.keyboard.press("+");
  await eventually(scale, "1.7");
  await page.keyboard.press("0");
  await eventually(moved, [0, 0]);
});

scenario("search and the arrow keys select ops", async () => {
  await user.example("The sample recognizer", "recognizer");
  await page.keyboard.press("/");
  await page.keyboard.type("softmax");
  await page.keyboard.press("Enter");
  await shows(user.graph.locator(".card.selected .title"), ["softmax"]);
  await page.keyboard.press("ArrowUp");
  await shows(heading, ["pd_op.reshape"]);
  await page.keyboard.press("Escape");
  await shows(heading, []);
});

scenario("the panel shows an op, and a weight's statistics and histogram", async () => {
  await user.example("The sample recognizer", "recognizer");
  await user.titles.nth(2).click();
  await shows(user.inspector.locator(".signature"), /^pd_op\.conv2d\(Tensor x, Tensor filter/);
  await shows(user.section("Attributes"), /strides\[2,2\]/);
  await shows(user.section("Operands").locator("dd"), ["%44 f32 N×1×32×W", "conv2d_0.w_0 f32 16×1×4×4"]);
  await user.button("conv2d_0.w_0").click();
  await shows(user.section("Weight"), /min -0\.\d+max 0\.\d+mean-?[\d.e-]+deviation0\.\d+zeros0\.0%elements256/);
  const bins = await user.inspector.getByRole("img", { name: "Histogram" }).locator("title").allTextContents();
  assert.equal(
    bins.reduce((sum, bin) => sum + Number.parseInt(bin, 10), 0),
    256,
  );
});

scenario("of 5,000 ops only those in view are drawn", async () => {
  await user.open(write("generated.pir", generatedProgram(5000)));
  await shows(user.status, /5,002 ops/);
  await shows(user.tags.first(), ["f32 x_0×64"]);
  await user.find("fetch");
  await shows(user.titles.last(), ["fetch y"]);
  assert.ok((await user.titles.count()) < 100);
});

scenario("a graph with too many long edges draws the longest directly", async () => {
  const depth = 300;
  const steps = Array.from({ length: depth }, (_, i) => i);
  const program = [
    '%down0 = "data"() {name: "x", shape: [1], dtype: float32}',
    ...steps.map((i) => `%down${i + 1} = "tanh"(%down${i})`),
    `%up0 = "relu"(%down${depth})`,
    ...steps.map((i) => `%up${i + 1} = "add"(%up${i}, %down${depth - 1 - i})`),
  ];
  await user.open(write("nested.pir", program.join("\n")));
  await shows(user.titles, /^data x,tanh/);
  assert.ok((await user.graph.locator(".wire.direct").count()) > 0);
});

scenario("edges show unknown sizes as formulas, under what the program needs of them", async () => {
  const program = `%x = "data"() {name: "x", shape: [-1, 3, -1, -1], dtype: float32}
    %folded = "pixel_unshuffle"(%x) {downscale_factor: 4}
    "fetch"(%folded) {name: "y", col: 0}`;
  await user.open(write("folded.pir", program));
  await shows(user.tags, /^f32 N×3×H×W,f32 N×48×\(H\/\/4\)×\(W\/\/4\)/);
  await shows(page.locator(".constraints"), /H is a multiple of 4/);
  await user.tags.nth(1).click();
  await shows(user.section("Dimensions").locator("dd"), ["N", "48", "H // 4", "W // 4"]);
});
