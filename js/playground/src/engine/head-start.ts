// This is a script of its own, so that the first engine starts while the page's code is still being read.

async function compile(): Promise<WebAssembly.Module> {
  const response = await fetch("ocr.wasm");
  if (!response.ok) {
    throw new Error(`ocr.wasm: HTTP ${response.status}`);
  }
  const streams = response.headers.get("Content-Type") === "application/wasm";
  return streams ? WebAssembly.compileStreaming(response) : WebAssembly.compile(await response.arrayBuffer());
}

/** All engines share the module, and with it whatever the browser has done to speed it up. */
export const wasm = compile();

function spawn(): Worker {
  return new Worker("engine.js", { type: "module" });
}

const early = [spawn()];

export function takeWorker(): Worker {
  return early.pop() ?? spawn();
}
