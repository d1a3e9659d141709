// The main path, in Firefox.
import assert from "node:assert/strict";
import { test } from "node:test";
import { launchFirefox } from "../../test/firefox.mjs";
import { desktop, view } from "./harness.mjs";
import { eventually, keyMs } from "./user.mjs";

test("Firefox edits a program, applies a pass, runs it, keeps it across a reload and does OCR", async (t) => {
  const [server, browser] = await Promise.all([view(), launchFirefox()]);
  t.after(server.stop);
  t.after(() => browser.close());
  const page = await browser.newPage();
  const errors = [];
  page.on("pageerror", ({ message }) => errors.push(message));
  page.setDefaultTimeout(60_000);
  await page.setViewport(desktop.viewport);
  const click = (selector) => page.locator(selector).click();
  const shows = (selector, wanted) =>
    eventually(() => page.$$eval(selector, (all) => all.map(({ textContent }) => textContent)), wanted);

  await page.goto(server.url);
  await click(".examples ::-p-text(Reductions)");
  await click(".cm-line:nth-child(11)");
  await page.keyboard.type('%r = "abs"(%x)', { delay: keyMs });
  await shows(".card .title", /abs/);
  await click("[role=tab]::-p-text(Passes)");
  await click('[aria-label="Add a pass"]');
  await click("[role=menuitem]::-p-text(dce)");
  await shows(".diff .removed", /"abs"/);
  await click("[role=tab]::-p-text(Run)");
  await click(".primary");
  await shows('[aria-label="total"] td', ["24"]);

  await click('[aria-label="Examples"]');
  await click("[role=menuitem]::-p-text(OCR)");
  const models = ["reductions", "recognizer", "detector"];
  await shows(".projects > *", models);
  await page.reload();
  await shows(".projects > *", models);
  await click("[role=tab]::-p-text(Run)");
  await click(".primary");
  await shows(".findings .line span", [
    "One model finds the lines,",
    "and another reads them,",
    "all inside this page.",
  ]);
  assert.deepEqual(errors, []);
});
