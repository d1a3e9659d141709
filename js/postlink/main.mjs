// node main.mjs FILE.wasm... rewrites Go programs in place, so that they gzip better, and start and run faster.
import { readFileSync, writeFileSync } from "node:fs";
import { Reader, sized } from "./binary.mjs";
import { shrinkData } from "./data.mjs";
import { straightenJumps } from "./jumps.mjs";

const preambleSize = 8;
const [codeSection, dataSection] = [10, 11];
const rewrites = { [codeSection]: straightenJumps, [dataSection]: shrinkData };

for (const file of process.argv.slice(2)) {
  const reader = new Reader(readFileSync(file));
  const parts = [reader.take(preambleSize)];
  while (!reader.done) {
    const id = reader.byte();
    const section = reader.take(reader.number());
    parts.push(Buffer.of(id), sized(rewrites[id]?.(section) ?? section));
  }
  writeFileSync(file, Buffer.concat(parts));
}
