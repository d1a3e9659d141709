import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { page, scenario, user, write } from "./fixture.mjs";
import { sample } from "./harness.mjs";
import { eventually, shows } from "./user.mjs";

const answer = user.section("Answer");
const found = answer.getByRole("listitem");

/** Opens a model whose last value, %y, is made of an image %x, and runs it on the sample for a task. */
async function look(task, ...ops) {
  const input = '%x = "data"() {name: "x", shape: [1, 3, 32, 320], dtype: float32}';
  await user.open(write(`${task}.pir`, [input, ...ops, '"fetch"(%y) {name: "y", col: 0}'].join("\n")));
  await user.drop(join(sample, "hello.png"));
  await page.getByLabel("Task").selectOption(task);
  await user.run();
}

scenario("an image gives text, a heat map, any tensor on a click, and each op's time", async () => {
  await user.example("The sample recognizer", "recognizer");
  await user.run();
  await shows(found, /^Hello from Paddle, in pure Go!/);
  await user.section("Outputs").getByRole("img", { name: "Heat map" }).waitFor();

  await shows(user.section("Time").getByRole("listitem"), /conv2d → %\d+[\d.]+ [mµ]s/);
  const heats = await user.graph
    .locator(".card.timed .head")
    .evaluateAll((heads) => heads.map((head) => head.style.fillOpacity));
  assert.ok(new Set(heats).size > 2, `the cards have the heats ${heats}`);

  await user.tags.nth(2).click();
  await shows(user.section("%45 in the last run"), /float32 1×16×16×170/);
  await user.inspector.getByRole("slider").fill("5");
  await shows(user.inspector.locator(".slider"), ["[0, 5, :, :]"]);
});

scenario("an image gives classes, boxes or a mask", async () => {
  await look("classify", '%y = "mean"(%x) {axis: [2, 3]}');
  await shows(found, /^class 2.*class 1.*class 0/);
  await user.drop(write("labels.txt", "red\r\ngreen\r\nblue\r\n"));
  await user.button("labels.txt").waitFor();
  await user.run();
  await shows(found, /^blue.*green.*red/);

  await look(
    "detect",
    '%y = "assign_value"() {shape: [1, 6], dtype: float32, values: [1.0, 0.75, 10.0, 5.0, 100.0, 25.0]}',
  );
  await shows(found, ["class 175.0%"]);
  assert.equal(await answer.locator("polygon").count(), 1);

  await look(
    "segment",
    '%minus = "scale"(%x) {scale: -1.0}',
    '%both = "builtin.combine"(%x, %minus)',
    '%y = "concat"(%both) {axis: 1}',
  );
  await shows(found, /class 0.*class 3/);
  const painted = (canvas) =>
    canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data.some(Boolean);
  await eventually(() => answer.getByRole("img", { name: "Mask" }).evaluate(painted), true);
});

scenario("a detector and a recognizer do OCR", async () => {
  await user.example("OCR", "detector");
  await user.run();
  await shows(found.locator("span"), [
    "One model finds the lines,",
    "and another reads them,",
    "all inside this page.",
  ]);
  assert.equal(await answer.locator("polygon").count(), 3);
});

scenario("inputs come from an .npz, are typed, or are random", async () => {
  await user.example("The sample recognizer", "recognizer");
  await user.drop(join(sample, "reader/inputs.npz"));
  await user.button("inputs.npz").waitFor();
  await user.run();
  await shows(user.section("Outputs"), /float32 1×\d+×96/);

  await user.example("Reductions", "reductions");
  await user.tab("Run");
  await page.getByLabel("Values of x").fill("1 2 3 4 5");
  await user.run();
  await shows(page.getByRole("alert"), ["x has 5 values, which do not make 2×3"]);
  await page.getByLabel("Values of x").fill("[[1, 2, 3], [4, 5, 9]]");
  await page.keyboard.press("Control+Enter");
  await shows(user.cells("centred"), ["-1", "0", "1", "-2", "-1", "3"]);
  await user.titles.getByText("mean").click();
  await shows(user.inspector.locator("td"), ["2", "6"]);
  await user.run("Random");
  await shows(user.cells("peaks"), /^(-?(0\.\d+|[\d.]+e-\d+),?){3}$/);
});

scenario("collectives run on a chosen number of ranks, side by side", async () => {
  await user.example("Four ranks", "four ranks");
  await user.run();
  await shows(user.cells("loss"), ["6", "12", "22", "36"]);
  await shows(user.cells("total").first(), ["76"]);
  await shows(user.cells("table 1: w"), ["-1", "-0.4"]);
  const places = await user.cells("loss").evaluateAll((cells) => cells.map((cell) => cell.getBoundingClientRect().y));
  assert.equal(new Set(places).size, 1);

  await page.getByRole("combobox", { name: "Ranks" }).selectOption("2");
  await user.run();
  await shows(user.cells("total").first(), ["18"]);
  await user.titles.getByText("mean").click();
  await shows(user.inspector.locator("td"), ["1", "1", "2", "1"]);
});

scenario("a tensor inside a region shows for each iteration, or says that it was never computed", async () => {
  await user.example("Loops", "loop");
  await user.tab("Run");
  await page.getByLabel("Values of n").fill("6"); // and then 3, 10, 5, 16, 8, 4, 2
  await user.run();
  await shows(user.cells("steps"), ["8"]);
  const [iteration, cells] = [user.inspector.locator(".slider"), user.inspector.locator("td")];
  await user.find("floor_divide");
  await shows(iteration, ["iteration 1 of 6"]);
  await user.inspector.getByRole("slider").fill("2");
  await shows(cells, ["8"]);
  await user.button("m").click();
  await shows(iteration, ["iteration 1 of 8"]);
  await shows(cells, ["6"]);

  await page.getByLabel("Values of n").fill("4");
  await user.run();
  await user.find("scale");
  await shows(user.inspector, /The run never came this way/);

  await user.find("while");
  await page.keyboard.press("Enter");
  await shows(user.graph.locator(".card", { hasText: "while 10 ops" }).locator(".time"), /^[1-9][\d.]* [mµ]s$/);
});

scenario("long work shows progress and stops on Stop or when its model is closed", async () => {
  const spin = `%go = "data"() {name: "go", shape: [], dtype: bool}
    %y = "while"(%go, %go) {} {
    ^%again: tensor<b>
      "cf.yield"(%again, %again)
    }
    "fetch"(%y) {name: "y", col: 0}`;
  await user.open(write("spin.pir", spin));
  await user.tab("Run");
  await user.button("Typed").click();
  await page.getByLabel("Values of go").fill("true");
  await user.run();
  await page.getByRole("status").filter({ hasText: "Running" }).waitFor();
  await user.button("Stop").click();
  await shows(page.locator(".report"), ["The run was stopped."]);
  await page.getByLabel("Values of go").fill("false");
  await user.run();
  await shows(user.cells("y"), ["false"]);

  await page.getByLabel("Values of go").fill("true");
  await user.run();
  await page.getByRole("status").filter({ hasText: "Running" }).waitFor();
  await user.button("Close spin").click();
  await shows(page.locator(".work"), []);
});

scenario("closing either model of OCR stops it", async () => {
  await user.example("OCR", "detector");
  const image = readFileSync(join(import.meta.dirname, "../public/sample/page.png"));
  const images = Array.from({ length: 200 }, (_, i) => write(`pages/${i}.png`, image));
  await user.drop(...images);
  await user.button("200 images").waitFor();
  await user.run();
  await found.first().waitFor();
  await user.button("Close recognizer").click();
  await shows(page.locator(".report"), /The run was stopped/);
});
