// What goes into a run, and what can be taken out of it.
import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { page, scenario, user, write } from "./fixture.mjs";
import { sample } from "./harness.mjs";
import { npy, readNPZ, tensor } from "./numpy.mjs";
import { eventually, inWindow, shows } from "./user.mjs";

const answer = user.section("Answer");
const pagePNG = join(import.meta.dirname, "../public/sample/page.png");
const pageText = "One model finds the lines,\nand another reads them,\nall inside this page.";
const saved = async (menu, item) => Object.values(await user.downloads(1, () => user.pick(menu, item)))[0];

/** Returns a PNG's size, and the colours that it has. */
function decoded(png) {
  return page.evaluate(async (bytes) => {
    const image = await createImageBitmap(new Blob([Uint8Array.from(bytes)]));
    const context = new OffscreenCanvas(image.width, image.height).getContext("2d");
    context.drawImage(image, 0, 0);
    const pixels = new Uint32Array(context.getImageData(0, 0, image.width, image.height).data.buffer);
    const colours = Array.from(new Set(pixels), (abgr) => [0, 8, 16].map((shift) => (abgr >> shift) & 255).join());
    return { size: [image.width, image.height], colours: colours.sort() };
  }, Array.from(png));
}

scenario("outputs, inputs and any tensor are saved as .npz", async () => {
  await user.example("Reductions", "reductions");
  await user.run();
  const outputs = await readNPZ(await saved("Save .npz", "Outputs"));
  assert.deepEqual(Object.keys(outputs).sort(), ["any", "centred", "peaks", "total"]);
  assert.deepEqual(outputs.peaks, { dtype: "float32", shape: [3], data: Float32Array.of(4, 8, 6) });
  assert.deepEqual((await readNPZ(await saved("Save .npz", "Inputs"))).x.data, Float32Array.of(1, 2, 6, 4, 8, 3));
  await user.find("mean");
  const files = await user.downloads(1, () => user.button("Save means as .npz").click());
  assert.deepEqual((await readNPZ(files["means.npz"])).means.data, Float32Array.of(3, 5));
});

scenario("the text of several images is copied without its scores, and saved with its boxes", async () => {
  await user.example("OCR", "detector");
  await user.drop(
    write("1.png", await readFile(pagePNG)),
    write("2.png", "no image"),
    write("10.png", await readFile(pagePNG)),
  );
  await user.button("3 images").waitFor();
  await user.run();
  await shows(answer.locator(".slider"), ["1 of 3: 1.png"]);
  await user.button("Copy the text").click();
  await eventually(() => page.evaluate(() => navigator.clipboard.readText()), `${pageText}\n\n\n\n${pageText}`);
  assert.ok(String(await saved("Save", "Text")).startsWith(pageText));
  assert.match(String(await saved("Save", "Markdown")), /^## 1\\\.png\n\nOne model finds the lines, {2}\nand/);
  const [first, second] = JSON.parse(await saved("Save", "JSON"));
  assert.deepEqual([first.file, first.lines.length, first.lines[0].box.length], ["1.png", 3, 4]);
  assert.match(second.error, /2.png is no image/);
  const drawn = await decoded(await saved("Save", "Image with its boxes"));
  assert.deepEqual(drawn.size, [first.width, first.height]);
  assert.ok(drawn.colours.includes("61,110,255"));
  await answer.getByRole("slider").fill("1");
  await shows(answer.getByRole("alert"), /2.png is no image/);
});

scenario("a mask is saved with its classes, and each image has its own tensors", async () => {
  const program = `%x = "data"() {name: "x", shape: [1, 3, -1, -1], dtype: float32}
    %grey = "mean"(%x) {axis: [1], keepdim: true}
    %minus = "scale"(%grey) {scale: -1.0}
    %both = "builtin.combine"(%grey, %minus)
    %y = "concat"(%both) {axis: 1}
    "fetch"(%y) {name: "y", col: 0}`;
  await user.drop(write("ink.pir", program), join(sample, "hello.png"), pagePNG);
  await user.sees("ink");
  await user.tab("Run");
  await page.getByLabel("Task").selectOption("segment");
  await user.run();
  await shows(user.section("Outputs"), /hello\.png/);
  assert.deepEqual((await decoded(await saved("Save", "Mask"))).colours, ["0,0,0", "1,1,1"]);
  await answer.getByRole("slider").fill("1");
  await user.button("Show the tensors and times of this image").click();
  await shows(user.section("Outputs"), /page\.png/);
});

scenario("a table has indices, and scrolls to the last of a million elements", async () => {
  const program = `%all = "arange"() {start: 0, end: 1000000, step: 1, dtype: int64}
    %matrix = "reshape"(%all) {shape: [1000, 1000]}
    "fetch"(%all) {name: "vector", col: 0}
    "fetch"(%matrix) {name: "matrix", col: 1}`;
  await user.open(write("counting.pir", program));
  await user.run();
  for (const [name, headers] of [
    ["vector", ["999999"]],
    ["matrix", ["999", "999"]],
  ]) {
    const figure = page.getByRole("figure", { name });
    await figure.getByRole("button", { name: "Table" }).click();
    await figure.locator(".grid").scrollIntoViewIfNeeded();
    await figure.locator(".grid").evaluate((grid) => grid.scrollTo(1e9, 1e9));
    await shows(figure.locator("td").last(), ["999999"]);
    await eventually(() => inWindow(figure.locator("td").last()), true);
    await shows(figure.locator("thead th:last-child, tbody tr:last-child th"), headers);
    assert.ok((await figure.locator("td").count()) < 2000);
  }
});

scenario("a dropped .npy of int64 is taken for a float input", async () => {
  await user.example("Reductions", "reductions");
  await user.drop(write("sample.npy", npy(tensor(BigInt64Array.of(1n, 2n, 3n, 4n, 5n, 6n), 2, 3))));
  await user.button("sample.npy").waitFor();
  await user.run();
  await shows(user.cells("total"), ["21"]);
  await shows(page.locator(".notes li"), ["x was converted from int64 to float32."]);
});

scenario("the pages of a TIFF are parsed, and each block is linked to its box", async () => {
  await user.example("OCR", "detector");
  await user.drop(write("cut.tif", "II*\0"));
  await shows(user.toast, /cut\.tif: ./);
  await user.drop(join(import.meta.dirname, "pages.tif"));
  await user.button("2 images").waitFor();
  await page.getByLabel("Task").selectOption("parse");
  await user.run();
  await shows(answer.locator(".slider"), ["1 of 2: pages.tif, page 1"]);
  await answer.getByRole("slider").fill("1");
  const [blocks, boxes] = [
    page.getByRole("list", { name: "Document" }).getByRole("listitem"),
    page.locator(".parsed polygon"),
  ];
  const paragraph = pageText.replaceAll("\n", " ");
  await eventually(async () => (await blocks.locator("p").allTextContents()).join(" "), `${paragraph} ${paragraph}`);
  const [box, block] = [await boxes.first().boundingBox(), await blocks.first().boundingBox()];
  assert.ok(box.x + box.width <= block.x, "the document lies beside its page");

  const marked = (all) =>
    all.evaluateAll((elements) => elements.findIndex(({ ariaCurrent }) => ariaCurrent === "true"));
  await blocks.nth(1).click();
  await eventually(() => marked(boxes), 1);
  await boxes.first().click();
  await eventually(() => marked(blocks), 0);
  const secondPage = (await blocks.locator("p").allTextContents()).join("\n\n");
  const markdown = String(await saved("Save", "Markdown"));
  assert.ok(markdown.endsWith(`all inside this page.\n\n${secondPage}\n`), markdown);
});
