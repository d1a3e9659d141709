import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { copyFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { page, scenario, user, visit, write } from "./fixture.mjs";
import { pir, sample } from "./harness.mjs";
import { shows } from "./user.mjs";

scenario("the result downloads as JSON, .pdmodel or text, and still reads the sample", async () => {
  await user.example("The sample recognizer", "recognizer");
  await user.tab("Passes");
  await user.pick("Add a pass", "simplify");
  await shows(user.status, /after simplify/);
  for (const [item, graph] of [
    ["JSON", "recognizer.json"],
    [".pdmodel", "recognizer.pdmodel"],
    ["Text", "recognizer.pir"],
  ]) {
    const files = await user.downloads(2, () => user.pick("Download", item));
    const folder = dirname(write(`${graph}.saved/${graph}`, files[graph]));
    write(`${graph}.saved/recognizer.pdiparams`, files["recognizer.pdiparams"]);
    assert.doesNotMatch(execFileSync(pir, ["info", folder], { encoding: "utf8" }), /batch_norm/);
    for (const arrays of ["inputs.npz", "expected.npz"]) {
      copyFileSync(join(sample, "reader", arrays), join(folder, arrays));
    }
    assert.match(execFileSync(pir, ["check", folder], { encoding: "utf8" }), /1 passed/);
  }
});

scenario("the whole graph exports as SVG that needs no style sheet", async () => {
  await user.example("The sample recognizer", "recognizer");
  await user.titles.first().waitFor();
  const files = await user.downloads(1, () => user.button("Export SVG").click());
  const texts = await page.evaluate((svg) => {
    const parsed = new DOMParser().parseFromString(svg, "image/svg+xml");
    return Array.from(parsed.querySelectorAll("svg text[fill^='rgb']"), (text) => text.textContent);
  }, String(files["recognizer.svg"]));
  assert.ok(["data x", "softmax", "f32 N×3×32×W"].every((text) => texts.includes(text)));
});

scenario("a link carries a text program, with its sizes, passes and inputs", async () => {
  await user.example("Decomposition", "decomposition");
  await page.getByLabel("Size of index").fill("3");
  await user.tab("Run");
  await page.getByLabel("Values of index").fill("0 0 1");
  await user.button("Copy a link").click();
  await shows(page.getByRole("status"), ["Link copied"]);
  const link = await page.evaluate(() => navigator.clipboard.readText());

  const visitor = await visit(link);
  await shows(visitor.status, /after decompose/);
  await visitor.run();
  await shows(visitor.cells("y"), ["3", "8", "3", "8", "15", "24"]);
  await visitor.page.goto(link.slice(0, -40));
  await shows(visitor.page.getByRole("alert"), /The link could not be opened/);
  await visitor.page.close();
});
