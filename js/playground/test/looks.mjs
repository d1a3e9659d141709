import assert from "node:assert/strict";
import { page, scenario, server, user, visit, write } from "./fixture.mjs";
import { phone } from "./harness.mjs";
import { eventually, inWindow, shows } from "./user.mjs";

const background = (page) => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
const [light, dark] = ["rgb(255, 255, 255)", "rgb(23, 25, 31)"];

/** Returns the controls that stick out of the window sideways. */
function cutOff(page) {
  return page
    .locator("button:visible, input:visible, select:visible")
    .evaluateAll((controls) =>
      controls
        .filter(
          (control) => control.getBoundingClientRect().left < 0 || control.getBoundingClientRect().right > innerWidth,
        )
        .map((control) => control.outerHTML),
    );
}

/** Spreads two fingers to twice their distance around a card, which must grow as much and stay between them. */
async function pinchesAround(page, card) {
  const centreOf = ({ x, y, width, height }) => [x + width / 2, y + height / 2];
  const before = await card.boundingBox();
  const [x, y] = centreOf(before);
  const devTools = await page.context().newCDPSession(page);
  const touch = (type, ...offsets) =>
    devTools.send("Input.dispatchTouchEvent", { type, touchPoints: offsets.map((dx, id) => ({ id, x: x + dx, y })) });
  await touch("touchStart", -40, 40);
  await touch("touchMove", -40, 60);
  await touch("touchMove", -40, 120);
  await touch("touchEnd");
  await eventually(async () => ((await card.boundingBox()).width / before.width).toFixed(1), "2.0");
  const [movedX, movedY] = centreOf(await card.boundingBox());
  assert.ok(Math.hypot(movedX - (x + 40), movedY - y) < 3, `it went from ${[x, y]} to ${[movedX, movedY]}`);
}

scenario("the empty page says what to do, in the system's theme or the other", async () => {
  await page.getByText("Drop a model here").waitFor();
  await eventually(() => background(page), light);
  await page.emulateMedia({ colorScheme: "dark" });
  await eventually(() => background(page), dark);
  await user.button("Light theme").click();
  await eventually(() => background(page), light);
  await page.getByRole("button", { name: "Reductions" }).click();
  await user.titles.first().click();
  assert.deepEqual(await cutOff(page), []);
});

scenario("every view fits a phone, shows errors, and answers taps and pinches", async () => {
  const visitor = await visit(server.url, phone);
  assert.deepEqual(await cutOff(visitor.page), []);
  await visitor.example("Reductions", "reductions");
  await visitor.run();
  await shows(visitor.cells("total"), ["24"]);
  for (const tab of ["Run", "Passes", "Text", "Graph"]) {
    await visitor.tab(tab);
    assert.deepEqual(await cutOff(visitor.page), [], tab);
  }
  await pinchesAround(visitor.page, visitor.graph.locator(".card .body").first());
  await visitor.button("Fit").tap();
  await visitor.titles.getByText("mean").tap();
  await shows(visitor.inspector.locator("td"), ["3", "5"]);

  await visitor.append("%a");
  for (const tab of ["Text", "Passes", "Run", "Graph"]) {
    await visitor.tab(tab);
    await eventually(() => inWindow(visitor.problem), true);
  }
  await visitor.button("Go to line 16").tap();
  await eventually(() => inWindow(visitor.editor.locator(".error-line")), true);

  await visitor.example("OCR", "detector");
  await visitor.run();
  const answer = visitor.section("Answer");
  await answer.getByText("and another reads them").tap();
  await eventually(() => inWindow(answer.locator("polygon:nth-child(2)[aria-current=true]")), true);
  await answer.locator("polygon").last().tap();
  await shows(answer.locator('li[aria-current="true"] span'), ["all inside this page."]);
  assert.deepEqual(await cutOff(visitor.page), []);

  await visitor.page.getByLabel("Task").selectOption("find-text");
  await visitor.run();
  await visitor.page.locator(".heat-map > div").tap();
  await shows(visitor.page.locator(".heat-map figcaption span"), /^\[\d+, \d+\] = \d/);
  await visitor.section("Time").getByRole("button", { name: "pool2d" }).tap();
  await eventually(() => inWindow(visitor.inspector.getByRole("heading", { name: "pd_op.pool2d" })), true);
  await visitor.page.close();
});

scenario("names and attributes are text, never markup", async () => {
  const name = "<b id=x>name</b>";
  const program = `%x = "data"() {name: "${name}", shape: [1], dtype: float32}
    "fetch"(%x) {name: "${name}2", col: 0, note: "${name}"}`;
  await user.open(write("<i>marked.pir", program));
  await shows(user.titles, [`data ${name}`, `fetch ${name}2`]);
  await user.titles.last().click();
  await shows(user.section("Attributes"), /note"<b id=x>name<\/b>"/);
  await user.run("Random");
  await shows(user.section("Outputs").locator("code"), [`${name}2`]);
  assert.equal(await page.locator("#x").count(), 0);
  const [svg] = Object.values(await user.downloads(1, () => user.button("Export SVG").click()));
  assert.match(String(svg), /&lt;b id=x&gt;name/);
});
