// node main.mjs FOLDER FILE.wasm... copies Go programs into a folder, rewritten to gzip better and to start sooner.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { foldAddresses } from "./addresses.mjs";
import { Reader, section, sized, vector } from "./binary.mjs";
import { joinSegments } from "./data.mjs";
import { straightenJumps } from "./jumps.mjs";
import { orderByLikeness } from "./order.mjs";
import { reorder } from "./renumber.mjs";
import { factorReturnAddresses } from "./returns.mjs";

const preambleSize = 8;

function rewrite(module) {
  const reader = new Reader(module, preambleSize);
  const sections = new Map();
  while (!reader.done) {
    sections.set(reader.byte(), reader.take(reader.number()));
  }
  sections.delete(section.custom); // Go's build ID and version
  const code = new Reader(sections.get(section.code));
  const bodies = code
    .vector(() => code.take(code.number()))
    .map(straightenJumps)
    .map(foldAddresses)
    .map(factorReturnAddresses);
  sections.set(section.code, vector(reorder(sections, bodies, orderByLikeness(bodies)).map(sized)));
  sections.set(section.data, joinSegments(sections.get(section.data)));
  const parts = Array.from(sections, ([id, bytes]) => [Buffer.of(id), sized(bytes)]);
  return Buffer.concat([module.subarray(0, preambleSize), ...parts.flat()]);
}

const [folder, ...files] = process.argv.slice(2);
mkdirSync(folder, { recursive: true });
for (const file of files) {
  writeFileSync(join(folder, basename(file)), rewrite(readFileSync(file)));
}
