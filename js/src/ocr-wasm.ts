import { locate } from "./locate.js";

/** A bundler ships a file whose name is spelled out like this, so each has a module of its own. */
export function ocrWasm(): Promise<URL> {
  return locate(new URL("./ocr.wasm", import.meta.url));
}
