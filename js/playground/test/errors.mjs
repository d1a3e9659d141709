// Nothing on the page misleads.
import assert from "node:assert/strict";
import { join } from "node:path";
import { page, scenario, user, write } from "./fixture.mjs";
import { sample } from "./harness.mjs";
import { npz, tensor } from "./numpy.mjs";
import { eventually, inWindow, shows } from "./user.mjs";

const notes = page.getByRole("list", { name: "Notes on the inputs" }).getByRole("listitem");
const failure = page.locator(".report").getByRole("alert");
const found = user.section("Answer").getByRole("listitem");

/** Opens a program that gives back its input. */
async function identity(dtype, shape) {
  const program = `%x = "data"() {name: "x", shape: [${shape}], dtype: ${dtype}}\n"fetch"(%x) {name: "y", col: 0}`;
  await user.open(write(`${dtype}.pir`, program));
  await user.tab("Run");
  await user.button("Typed").click();
}

async function runOn(values) {
  await page.getByLabel("Values of x").fill(values);
  await page.keyboard.press("Control+Enter");
}

scenario("an error far from the edit is in view on every tab, and leads to its line", async () => {
  const filler = Array.from({ length: 300 }, (_, i) => `%v${i + 1} = "relu"(%v${i})`);
  const program = ['%v0 = "data"() {name: "x", dtype: float32, shape: [2]}', ...filler];
  await user.open(write("long.pir", [...program, '%y = "reshape"(%v300) {shape: [2, 1]}'].join("\n")));
  await user.tab("Text");
  await user.lines.first().click();
  for (const key of ["End", "ArrowLeft", "ArrowLeft"]) {
    await page.keyboard.press(key);
  }
  await user.type("0");
  await shows(user.problem, /reshape.*Go to line 302/);
  for (const tab of ["Passes", "Run"]) {
    await user.tab(tab);
    assert.ok(await inWindow(user.problem), tab);
  }
  await user.button("Go to line 302").click();
  await eventually(() => inWindow(user.editor.locator(".error-line", { hasText: "reshape" })), true);
});

scenario("a missing bracket is blamed on its own line, and an unknown attribute is an error", async () => {
  await user.example("Reductions", "reductions");
  await user.lines.nth(10).click();
  await page.keyboard.insertText('%r = "sum"');
  await user.type("(%x");
  await shows(user.problem, ['the line ends here, want a comma or ")"Go to line 11']);
  await page.keyboard.insertText(") {axis: [0], keepdim: true}");
  await shows(user.problem, []);
  for (const _ of ": true}") {
    await page.keyboard.press("ArrowLeft");
  }
  await user.type("s");
  await shows(user.problem, ["sum has no attribute keepdims: did you mean keepdim?Go to line 11"]);
  await shows(user.editor.locator(".error-token"), ["keepdims"]);
  await user.type("_too");
  await shows(user.problem, /^sum has no attribute keepdims_too: it takes .*keepdim/);
});

scenario("typed values are taken as they are written, or refused", async () => {
  await identity("float32", [2, 3]);
  for (const [values, error] of [
    ["[[1, 2], [3, 4, 5, 6]]", "x has rows of different sizes: 2 and 4"],
    ["1 2; 3 4 5 6", "x has rows of different sizes: 2 and 4"],
    ["[[[1, 2, 3]], [[4, 5, 6]]]", "x is typed as 2×1×3, want 2×3"],
    ["[[1, 2, 3], [4, 5, 6]", "x has brackets that do not match, or that nest more than 16 deep"],
    ["1e39", "x has the value 1e+39, which float32 cannot hold"],
  ]) {
    await runOn(values);
    await shows(failure, [error]);
  }
  await runOn("[[12345.5, 0.1], [1e-7, -inf]]");
  await shows(user.cells("y"), ["12345.5", "0.1", "1e-7", "-Infinity"]);
  await shows(notes, ["x is 2×2, where the program has 2×3."]);
  await runOn("");
  await shows(notes, ["x is random, since its field is blank."]);

  await identity("uint8", [1]);
  await runOn("300");
  await shows(failure, ["x has the value 300, which uint8 cannot hold"]);
  await identity("int64", [2]);
  await runOn("9223372036854775807 -9007199254740993");
  await shows(user.cells("y"), ["9223372036854775807", "-9007199254740993"]);
  await runOn("9223372036854775808");
  await shows(failure, /which int64 cannot hold/);
});

scenario("there must be an .npz for each rank, or one for all", async () => {
  await user.example("Four ranks", "four ranks");
  const files = [1, 2, 3, 4].map((n) => write(`in.${n}.npz`, npz({ x: tensor(Float32Array.of(n, 0, 0, 0), 2, 2) })));
  await user.drop(...files.slice(0, 3));
  await user.button("in.1.npz, in.2.npz, in.3.npz").waitFor();
  await user.run();
  await shows(failure, ["There are 3 .npz files for 4 ranks: give one for each rank, or one for all."]);
  await user.drop(...files);
  await page.getByText("in.4.npz").waitFor();
  await user.run();
  await shows(user.cells("loss"), ["1", "4", "9", "16"]);
  await page.getByRole("combobox", { name: "Ranks" }).selectOption("2");
  await user.run();
  await shows(failure, /^There are 4 .npz files for 2 ranks/);
});

scenario("OCR names its recognizer, and each model has its own image and labels", async () => {
  await user.example("OCR", "detector");
  await user.drop(join(sample, "reader"));
  await user.sees("reader");
  await user.button("Image").click();
  await user.button("Choose images, or drop them here").waitFor();
  await user.drop(write("dict.txt", "#\n".repeat(94)), join(sample, "hello.png"));
  await user.button("dict.txt").waitFor();

  await user.button("detector").click();
  await user.button("page.png").waitFor();
  await user.button("Labels…").waitFor();
  await user.run();
  await shows(user.section("Answer"), /One model finds the lines.*Read by detector and recognizer/);
  await page.getByLabel("Recognizer", { exact: false }).and(page.locator("select")).selectOption("reader");
  await shows(page.locator(".stale > .hint"), ["This run had other inputs than those above."]);
  await user.run();
  await shows(found, /^###/);
  await shows(user.section("Answer"), /Read by detector and reader/);
});

scenario("an answer is dimmed as soon as its input changes", async () => {
  await user.example("Reductions", "reductions");
  await user.run();
  await shows(user.cells("total"), ["24"]);
  const opacity = () =>
    user
      .section("Outputs")
      .locator(".tensor")
      .first()
      .evaluate((view) => getComputedStyle(view).opacity);
  assert.equal(await opacity(), "1");
  await page.getByLabel("Values of x").click();
  await user.type(" 1");
  await eventually(opacity, "0.45");
});

scenario("the inspector shows the random numbers of the run that gave the outputs", async () => {
  const program = `%noise = "uniform"() {shape: [3], dtype: float32, min: -1, max: 1}
    %minus = "scale"(%noise) {scale: -1}
    %y = "scale"(%minus) {scale: -1}
    "fetch"(%y) {name: "y", col: 0}`;
  await user.open(write("noise.pir", program));
  await user.run();
  await eventually(() => user.cells("y").count(), 3);
  await shows(user.section("Outputs").locator("code"), ["y"]);
  await user.find("uniform");
  await shows(user.section("%noise in the last run").locator("td"), await user.cells("y").allTextContents());
});

scenario("the selection and a closed region stay with their ops when one is added", async () => {
  await user.example("Loops", "loop");
  await user.graph.locator(".card", { hasText: "while" }).first().locator(".toggle").click();
  await shows(user.titles, /while 10 ops/);
  await user.titles.getByText("fetch").click();
  await user.lines.nth(5).click();
  await page.keyboard.insertText('%a = "abs"');
  await user.type("(%n)");
  await shows(user.titles, /abs.*while 10 ops/);
  await shows(user.graph.locator(".card.selected .title"), ["fetch steps"]);
});
