// node main.mjs FOLDER FILE.wasm... copies Go programs into a folder, rewritten to gzip better and to start sooner.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { foldAddresses } from "./addresses.mjs";
import { leb128, Reader, sized } from "./binary.mjs";
import { joinSegments } from "./data.mjs";
import { straightenJumps } from "./jumps.mjs";

function rewriteCode(section) {
  const reader = new Reader(section);
  const bodies = reader.vector(() => sized(foldAddresses(straightenJumps(reader.take(reader.number())))));
  return Buffer.concat([Buffer.from(leb128(bodies.length)), ...bodies]);
}

const preambleSize = 8;
const [codeSection, dataSection] = [10, 11];
const rewrites = { [codeSection]: rewriteCode, [dataSection]: joinSegments };

const [folder, ...files] = process.argv.slice(2);
mkdirSync(folder, { recursive: true });
for (const file of files) {
  const reader = new Reader(readFileSync(file));
  const parts = [reader.take(preambleSize)];
  while (!reader.done) {
    const id = reader.byte();
    const section = reader.take(reader.number());
    parts.push(Buffer.of(id), sized(rewrites[id]?.(section) ?? section));
  }
  writeFileSync(join(folder, basename(file)), Buffer.concat(parts));
}
