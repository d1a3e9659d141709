import { locate } from "./locate.js";

/** A bundler ships a file whose name is spelled out like this, so each has a module of its own. */
export function pirWasm(): Promise<URL> {
  return locate(new URL("./pir.wasm", import.meta.url));
}
