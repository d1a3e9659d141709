// Usage: node wasi.mjs FOLDER GUEST ARGUMENT...; the guest sees FOLDER as /work.
import { readFileSync } from "node:fs";
import { WASI } from "node:wasi";

const [folder, ...args] = process.argv.slice(2);
const wasi = new WASI({ version: "preview1", args, preopens: { "/work": folder } });
const { instance } = await WebAssembly.instantiate(readFileSync(args[0]), wasi.getImportObject());
process.exitCode = wasi.start(instance);
