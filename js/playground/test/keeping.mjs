// No work is lost.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { page, scenario, server, user, visit, write } from "./fixture.mjs";
import { sample, view } from "./harness.mjs";
import { eventually, shows } from "./user.mjs";

const recognizer = join(sample, "reader");
const weights = join(recognizer, "inference.pdiparams");
const text = (file) => String(file).trim();

scenario("a line that is typed slowly, through its errors, leaves the next line alone", async () => {
  await user.example("Reductions", "reductions");
  await user.lines.nth(10).click();
  await user.type('%r = "relu"(%centred) # clip');
  await shows(user.lines.nth(10), ['%r = "relu"(%centred) # clip']);
  await shows(user.lines.nth(11), ['"fetch"(%total) {name: "total", col: 0}']);
  await shows(user.titles, /relu.*fetch total|fetch total.*relu/);
});

scenario("edits, weights and inputs outlast a reload, and a link does not bring an older text back", async () => {
  await user.example("The sample recognizer", "recognizer");
  await user.button("Copy a link").click();
  await shows(user.toast, /Link copied/);
  await eventually(() => page.url(), /#program=/);
  await page.reload();
  await user.sees("recognizer");
  await shows(page.locator(".projects > *"), ["recognizer"]);
  const files = await user.downloads(2, () => user.pick("Download", "JSON"));
  assert.deepEqual(files["recognizer.pdiparams"], readFileSync(weights));

  await user.append("# mine");
  assert.equal(page.url(), server.url);
  await page.reload();
  await user.sees("recognizer");
  await user.run();
  await shows(user.section("Answer"), /Hello from Paddle/);
  assert.match(text((await user.downloads(2, () => user.pick("Download", "Text")))["recognizer.pir"]), /# mine$/);
});

scenario("pir view keeps an edit across a reload, and offers the folder's inputs", async () => {
  const served = await view(recognizer);
  const visitor = await visit(served.url);
  try {
    await visitor.sees("reader");
    await visitor.append("# mine");
    await visitor.page.reload();
    await visitor.sees("reader");
    await shows(visitor.page.locator(".projects > *"), ["reader"]);
    await visitor.editor.press("Control+End");
    await shows(visitor.lines.last(), ["# mine"]);
    await visitor.run();
    await visitor.button("inputs.npz").waitFor();
    await shows(visitor.section("Outputs"), /float32 1×\d+×96/);
  } finally {
    await visitor.page.close();
    served.stop();
  }
});

scenario("closing an edited model can be undone", async () => {
  await user.example("Reductions", "reductions");
  await user.append("# mine");
  await user.button("Close reductions").click();
  await user.button("Undo").click();
  await shows(user.lines.last(), ["# mine"]);
  await user.run();
  await shows(user.cells("total"), ["24"]);
});

scenario("Download never writes an older program, and text keeps its comments", async () => {
  await user.example("Reductions", "reductions");
  const source = readFileSync(join(import.meta.dirname, "../src/examples/reductions.pir"));
  assert.equal(text((await user.downloads(1, () => user.pick("Download", "Text")))["reductions.pir"]), text(source));

  await page.getByLabel("Size of x").fill("2,3,4");
  await user.pick("Download", "JSON");
  await shows(user.toast, /reductions.json could not be written.*Mend this first/);
  await user.button("Dismiss").click();
  await page.getByLabel("Size of x").fill("");

  await user.append("%a");
  await user.pick("Download", ".pdmodel");
  await shows(user.toast, /reductions.pdmodel could not be written.*Mend this first/);
  assert.match(text((await user.downloads(1, () => user.pick("Download", "Text")))["reductions.pir"]), /%a$/);
  await shows(user.toast, /with its error/);
});

scenario("a program says that it lacks its weights, and takes them when they are dropped", async () => {
  await user.drop(join(recognizer, "inference.json"));
  await user.sees("recognizer");
  await shows(user.status, /no weights/);
  const graph = (await user.downloads(1, () => user.pick("Download", "Text")))["recognizer.pir"];
  await shows(user.toast, /The program has no weights/);
  await user.drop(write("short.pdiparams", readFileSync(weights).subarray(0, 9000)));
  await shows(user.toast, /short.pdiparams did not fit recognizer/);

  for (const open of [() => {}, () => user.open(write("linked.pir", graph))]) {
    await open();
    await user.drop(weights, join(recognizer, "inference.yml"), join(sample, "hello.png"));
    await user.button("hello.png").waitFor();
    await user.run();
    await shows(user.section("Answer"), /Hello from Paddle/);
  }
});

scenario("a .pir with a syntax error opens to be mended, and then has its weights", async () => {
  await user.example("The sample recognizer", "recognizer");
  const files = await user.downloads(2, () => user.pick("Download", "Text"));
  const broken = Buffer.from(`\ufeff${text(files["recognizer.pir"]).slice(0, -1)}`.replaceAll("\n", "\r\n"), "utf16le");
  await user.drop(write("broken.pir", broken), write("broken.pdiparams", files["recognizer.pdiparams"]));
  await user.sees("broken");
  await shows(user.problem, /the text ends here, want "}"/);
  await user.append("}");
  await shows(user.problem, []);
  await shows(user.status, /^\d+ ops · PIR text$/);
});

scenario("a typed size stays out of the source, and an edit keeps the translation", async () => {
  await user.example("A legacy program", "legacy");
  await page.getByLabel("Size of x").fill("7,2,3");
  await shows(user.page.locator(".tag"), /7×6/);
  await user.append("# mine");
  await page.getByLabel("Size of x").fill("");
  await shows(user.tags, /^f32 x_0×2×3/);
  await user.tab("Passes");
  await shows(page.getByRole("list", { name: "Steps" }).locator("code"), ["as saved", "translate"]);
});

scenario("a link whose size is refused has a field to mend it in", async () => {
  await user.example("Decomposition", "decomposition");
  await page.getByLabel("Size of x").fill("3,2,2,2,2");
  await user.button("Copy a link").click();
  await shows(user.toast, /Link copied/);
  await eventually(() => page.url(), /#program=/);
  const link = page.url();
  await user.closeAll();
  await eventually(() => page.url(), server.url);
  await page.goto(`${server.url}#`);
  await page.goto(link);
  await shows(user.problem, /^With the typed size/);
  await page.getByLabel("Size of x").fill("");
  await shows(user.status, /after decompose/);
});

scenario("a link that the last release made still opens", async () => {
  await page.goto(server.url + text(readFileSync(join(import.meta.dirname, "released-link.txt"))));
  await shows(user.status, /after decompose/);
  assert.equal(await page.getByLabel("Size of index").inputValue(), "2");
  await user.run();
  await shows(user.cells("y"), ["35", "48", "3", "8"]);
});
