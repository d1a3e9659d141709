import assert from "node:assert/strict";
import { page, scenario, user } from "./fixture.mjs";
import { shows } from "./user.mjs";

const line = (text) => user.editor.locator(".cm-line", { hasText: text }).first();

scenario("the text is highlighted, completes op names, shows errors at their line and updates the graph", async () => {
  await user.example("Reductions", "reductions");
  await shows(line("%means =").locator(".token-op"), ['"mean"']);
  await shows(line("%means =").locator(".token-value"), ["%means", "%x"]);

  await line("%any =").click();
  await page.keyboard.press("End");
  await page.keyboard.type("\n%soft = hardswi");
  await page
    .getByRole("option", { name: /^hardswish/ })
    .first()
    .click();
  await page.keyboard.type("(%nothing)");
  await shows(user.editor.locator(".error-line"), ['%soft = "hardswish"(%nothing)']);
  await shows(user.problem, ["%nothing is not defined before it is usedGo to line 11"]);

  for (const _ of "nothing)") {
    await page.keyboard.press("Backspace");
  }
  await page.keyboard.type("peaks)");
  await shows(user.titles, /hardswish/);
  await shows(user.problem, []);
});

scenario("selecting in the text or the graph selects in the other", async () => {
  await user.example("Reductions", "reductions");
  await line("%centred =").click();
  await shows(user.graph.locator(".card.selected .title"), ["subtract"]);
  await user.titles.getByText("max").click();
  await shows(user.editor.locator(".selected-line"), ['%peaks = "max"(%x) {axis: [0]}']);
});

scenario("a typed input size updates every shape", async () => {
  await user.example("The sample recognizer", "recognizer");
  await user.tab("Text");
  const size = page.getByLabel("Size of x");
  await size.fill("2,3,32,100");
  await shows(user.tags, /^f32 2×3×32×100,f32 2×1×32×100,f32 2×16×16×50/);
  assert.doesNotMatch((await user.tags.allTextContents()).join(), /[?NW]/);

  await size.fill("2,5,32,100");
  await shows(page.getByRole("alert"), /conv2d/);
  await size.fill("");
  await shows(user.tags, /^f32 N×3×32×W/);
  await shows(page.getByRole("alert"), []);
});
