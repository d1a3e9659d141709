import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { page, scenario, scratch, user, visit, write } from "./fixture.mjs";
import { sample, view } from "./harness.mjs";
import { shows } from "./user.mjs";

const reader = join(sample, "reader");
const [graph, weights] = ["inference.json", "inference.pdiparams"].map((name) => join(reader, name));

async function hasWeights(visitor, name) {
  await visitor.sees(name);
  await visitor.graph.locator(".row").first().click();
  await shows(visitor.section("Weight"), /elements3/);
}

scenario("files, a folder and a .tar open, by a drop or a dialog", async () => {
  const archive = join(scratch, "packed.tar");
  execFileSync("tar", ["-cf", archive, "-C", sample, "reader"]);
  const ways = [
    ["inference", () => user.drop(graph, weights)],
    ["reader", () => user.drop(reader)],
    ["packed", () => user.drop(archive)],
    ["inference", () => user.choose("Files", [graph, weights])],
    ["reader", () => user.choose("Folder", reader)],
  ];
  for (const [name, open] of ways) {
    await open();
    await hasWeights(user, name);
  }
});

scenario("a cut-off model shows its error, and the page goes on working", async () => {
  await user.example("Reductions", "reductions");
  await user.drop(write("cut.json", readFileSync(graph).subarray(0, 9000)));
  await shows(page.getByRole("alert"), /cut could not be opened.*cut\.json: .+/);
  await user.drop(
    write("short.json", readFileSync(graph)),
    write("short.pdiparams", readFileSync(weights).subarray(0, 9000)),
  );
  await shows(page.getByRole("alert"), /short could not be opened.*short\.pdiparams: .+/);
  await user.button("Dismiss").click();
  await user.run();
  await shows(user.cells("total"), ["24"]);
});

scenario("pir view opens the page on its model", async () => {
  const server = await view(reader);
  try {
    const visitor = await visit(server.url);
    await hasWeights(visitor, "reader");
    await visitor.page.close();
  } finally {
    server.stop();
  }
});
