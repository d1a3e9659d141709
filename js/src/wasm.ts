import { PirError } from "./error.js";
import { type FileSource, isRemote, readBytes, request } from "./source.js";

/** One of the package's .wasm files, for those who serve it from elsewhere or share it among workers. */
export type WasmSource = FileSource | WebAssembly.Module;

async function compileRemote(url: URL | string): Promise<WebAssembly.Module> {
  const response = await request(url);
  // A stream is compiled as it arrives, and its code is cached. It needs the right type, which not every server gives.
  return response.headers.get("Content-Type") === "application/wasm"
    ? WebAssembly.compileStreaming(response)
    : WebAssembly.compile(await response.arrayBuffer());
}

export async function compile(wasm: WasmSource): Promise<WebAssembly.Module> {
  if (wasm instanceof WebAssembly.Module) {
    return wasm;
  }
  try {
    return await (isRemote(wasm) ? compileRemote(wasm) : WebAssembly.compile((await readBytes(wasm)) as BufferSource));
  } catch (error) {
    if (error instanceof WebAssembly.CompileError) {
      throw new PirError(
        `${isRemote(wasm) ? wasm : "the option wasm"} is not the package's .wasm file: ${error.message}`,
      );
    }
    throw error;
  }
}
