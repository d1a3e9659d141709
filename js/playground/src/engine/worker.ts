import { expose, proxy, type TransferHandler, transferHandlers } from "comlink";
import { Pir } from "paddle-pir";
import { Engine } from "./engine.ts";

// Comlink keeps only an error's message, and the page needs its code and its place too.
const thrown = transferHandlers.get("throw") as TransferHandler<{ value: Error }, unknown>;
thrown.serialize = ({ value }) => [{ isError: true, value: { ...value, message: value.message } }, []];

async function start(wasm: WebAssembly.Module) {
  return proxy(new Engine(await Pir.create({ vision: true, wasm })));
}

export type Start = typeof start;

expose(start);
