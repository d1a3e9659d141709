import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { page, scenario, scratch, user, write } from "./fixture.mjs";
import { sample } from "./harness.mjs";
import { shows } from "./user.mjs";

const reader = join(sample, "reader");
const [graph, weights] = ["inference.json", "inference.pdiparams"].map((name) => join(reader, name));

async function hasWeights(name) {
  await user.sees(name);
  await user.graph.locator(".row").first().click();
  await shows(user.section("Weight"), /elements3/);
}

scenario("files, a folder and a .tar open, by a drop or a dialog, each under a name of its own", async () => {
  const archive = join(scratch, "packed.tar");
  execFileSync("tar", ["-cf", archive, "-C", sample, "reader"]);
  const ways = [
    ["recognizer", () => user.drop(graph, weights)],
    ["reader", () => user.drop(reader)],
    ["packed", () => user.drop(archive)],
    ["recognizer 2", () => user.choose("Files", [graph, weights])],
    ["sample_reader", () => user.drop(graph, weights, join(reader, "inference.yml"))],
    ["reader 2", () => user.choose("Folder", reader)],
  ];
  for (const [name, open] of ways) {
    await open();
    await hasWeights(name);
  }
});

scenario("a graph's own .yml comes before its folder's", async () => {
  const own = write("own/inference.json.yml", readFileSync(join(reader, "inference.yml")));
  const other = write("own/inference.yml", "Global:\n  model_name: another\n");
  await user.drop(graph, weights, other, own, join(sample, "hello.png"));
  await user.sees("sample_reader");
  await user.run();
  await shows(page.locator(".findings"), /Hello from Paddle/);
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
