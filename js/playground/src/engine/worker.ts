import { expose, proxy, type TransferHandler, transferHandlers } from "comlink";
import { Pir } from "paddle-pir";
import { Engine } from "./engine.ts";

// Comlink keeps only an error's message, and the page needs its code and its place too.
const thrown = transferHandlers.get("throw") as TransferHandler<{ value: Error }, unknown>;
thrown.serialize = ({ value }) => [{ isError: true, value: { ...value, message: value.message } }, []];

async function compile(): Promise<WebAssembly.Module> {
  const response = await fetch("ocr.wasm");
  if (!response.ok) {
    throw new Error(`ocr.wasm: HTTP ${response.status}`);
  }
  const streams = response.headers.get("Content-Type") === "application/wasm";
  return streams ? WebAssembly.compileStreaming(response) : WebAssembly.compile(await response.arrayBuffer());
}

const started = compile().then(async (wasm) => proxy(new Engine(await Pir.create({ vision: true, wasm }))));

export type Start = () => typeof started;

expose(() => started);
