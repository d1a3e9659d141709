import { page, scenario, user, write } from "./fixture.mjs";
import { eventually, shows } from "./user.mjs";

const steps = page.getByRole("list", { name: "Steps" }).locator("code");
const currentStep = page.locator('[aria-current="step"] code');
const marked = (side, kind) => page.getByRole("application", { name: side }).locator(`.card.${kind} .title`);

scenario("a pass shows what it added and removed, in the graph and as a diff", async () => {
  await user.example("Decomposition", "decomposition");
  await shows(marked("Before", "removed"), ["squeeze", "gather", "add_n"]);
  await shows(marked("After", "added"), /reshape.*gather_nd/);
  await shows(page.locator(".diff .removed"), /"squeeze".*"gather".*"add_n"/);
  await shows(page.locator(".diff .kept"), /"multiply"/);
  await page.locator(".diff .added", { hasText: "gather_nd" }).click();
  await shows(marked("After", "selected"), ["gather_nd"]);
  await user.run();
  await shows(user.cells("y"), ["35", "48", "3", "8"]);
});

scenario("passes are chosen, ordered, stepped through and removed", async () => {
  await user.example("Decomposition", "decomposition");
  await user.pick("Add a pass", "cse");
  await shows(marked("Before", "removed"), /shape64/);
  await user.button("Move cse up").click();
  await shows(steps, ["source", "cse", "decompose"]);
  await shows(page.locator('[aria-current="step"] small'), ["no change"]);
  await user.button("Next step").click();
  await shows(currentStep, ["decompose"]);
  await user.tab("Text");
  await shows(user.editor, /pd_op\.gather_nd/);
  await user.tab("Passes");
  await page.keyboard.press("[");
  await shows(currentStep, ["cse"]);
  await user.button("Remove decompose").click();
  await shows(steps, ["source", "cse"]);
});

scenario("a diff puts many parameters away until they are asked for", async () => {
  await user.example("The sample recognizer", "recognizer");
  await user.tab("Passes");
  await user.pick("Add a pass", "optimize");
  await shows(page.locator(".diff .added"), /"fused\.conv2d"/);
  const parameters = page.locator(".diff .removed", { hasText: "builtin.parameter" });
  await shows(parameters, []);
  await page.getByRole("button", { name: /^Show \d+ parameters/ }).click();
  await shows(parameters, /batch_norm/);
});

scenario("a legacy model's first step is its translation", async () => {
  await user.example("A legacy program", "legacy");
  await shows(steps, ["as saved", "translate"]);
  await shows(marked("Before", "removed"), /legacy\.reshape2,legacy\.scale,legacy\.reduce_mean/);
  await shows(marked("After", "added"), /reshape,scale,mean/);
  await user.run();
  await shows(user.cells("y"), ["0", "0", "1", "0", "2", "0"]);
});

scenario("gradients run, through a custom op too", async () => {
  await user.example("Gradients", "gradients");
  await user.run();
  const rounded = async () => (await user.cells("w@GRAD").allTextContents()).map((cell) => Number(cell).toFixed(4));
  await eventually(rounded, expectedGradient());
  await user.example("A custom op", "custom op");
  await user.run();
  await shows(user.cells("y"), ["2", "10", "30", "68"]);
  await user.tab("Passes");
  await user.pick("Add a pass", "differentiate");
  await user.run();
  await shows(user.cells("x@GRAD"), ["4", "13", "28", "49"]);
});

/** The gradient of the sum of tanh(x·w)², for the example's x and w, whose products are 0.5 and -0.1. */
function expectedGradient() {
  const slope = (product) => 2 * Math.tanh(product) * (1 - Math.tanh(product) ** 2);
  const columns = [
    [1, 4],
    [2, 8],
    [6, 3],
  ];
  return columns.map(([upper, lower]) => (upper * slope(0.5) + lower * slope(-0.1)).toFixed(4));
}

scenario("rewrite rules are typed or dropped as a step, and an error leads to its line", async () => {
  const program = `%x = "data"() {name: "x", shape: [2], dtype: float32}
    %y = "clip"(%x) {min: 0, max: 6}
    "fetch"(%y) {name: "y", col: 0}`;
  await user.open(write("clipped.pir", program));
  await user.tab("Passes");
  await user.pick("Add a pass", "rules");
  await shows(marked("After", "added"), ["relu6"]);
  await shows(user.section("Rules").locator("dd"), ["applied 1 time"]);

  const rules = page.getByRole("textbox", { name: "Rules" });
  await rules.locator(".cm-line", { hasText: "where" }).click();
  await page.keyboard.press("End");
  await user.type(" and");
  await shows(page.locator(".hint"), /Mend the error/);
  await user.tab("Run");
  await user.button("Go to line 5").click();
  await shows(rules.locator(".error-line"), /^where/);
  await page.keyboard.press("End");
  await user.type(" rank(%x) > 1");
  await shows(user.section("Rules").locator("dd"), ["matched nothing"]);

  await user.drop(write("more.rules", 'rule r\r\nmatch { %y = "clip"(%x, 0, 6) }\r\nreplace { %y = "relu"(%x) }'));
  await shows(steps, ["source", "rules", "rules"]);
  await shows(marked("After", "added"), ["relu"]);
});
