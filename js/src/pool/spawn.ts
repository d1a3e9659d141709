// Starts a worker, in a browser or in Node.
import { builtin, inNode } from "../node.js";
import { ocrWasm } from "../ocr-wasm.js";
import type { Reply, Request } from "./worker.js";

/** What the two kinds of worker have in common. */
export interface Link {
  post(request: Request, transfer: Transferable[]): void;
  /** Says whether the worker keeps Node running. */
  setBusy(isBusy: boolean): void;
  terminate(): void;
}

export type Spawn = (onReply: (reply: Reply) => void, onCrash: (cause: string) => void) => Link;

async function nodeSpawner(script: URL): Promise<Spawn> {
  const { Worker: NodeWorker } = await builtin("node:worker_threads");
  return (onReply, onCrash) => {
    // The program's own flags, such as --input-type or a loader, are not for this script.
    const worker = new NodeWorker(script, { execArgv: [] });
    worker.on("message", onReply).on("error", ({ message }) => onCrash(message));
    worker.on("exit", (status) => onCrash(`it ended with status ${status}`));
    return {
      post: (request, transfer) => worker.postMessage(request, transfer as ArrayBuffer[]),
      setBusy: (isBusy) => (isBusy ? worker.ref() : worker.unref()),
      terminate: () => void worker.terminate(),
    };
  };
}

function browserSpawner(create: () => Worker): Spawn {
  return (onReply, onCrash) => {
    const worker = create();
    worker.onmessage = ({ data }) => onReply(data);
    worker.onmessageerror = () => onCrash("its answer could not be read");
    worker.onerror = (event) => {
      event.preventDefault();
      onCrash(event.message || "its script could not be loaded");
    };
    return {
      post: (request, transfer) => worker.postMessage(request, transfer),
      setBusy: () => {},
      terminate: () => worker.terminate(),
    };
  };
}

export async function spawner(): Promise<Spawn> {
  const wasm = await ocrWasm();
  const script = new URL("pool/worker.js", wasm);
  if (inNode) {
    return nodeSpawner(script);
  }
  if (!wasm.pathname.endsWith("/dist/ocr.wasm")) {
    // A bundler has moved the files. It finds the script only if this is spelled out.
    return browserSpawner(() => new Worker(new URL("./worker.js", import.meta.url), { type: "module" }));
  }
  // A worker's script must be of the page's origin, but it may import one from a CDN.
  const importer = new Blob([`import ${JSON.stringify(script)}`], { type: "text/javascript" });
  const own = script.origin === location.origin ? script : URL.createObjectURL(importer);
  return browserSpawner(() => new Worker(own, { type: "module" }));
}

/** Returns a worker for each core, as far as memory allows: each may take about a gigabyte. */
export async function defaultWorkers(): Promise<number> {
  const most = 8;
  if (inNode) {
    const { availableParallelism, totalmem } = await builtin("node:os");
    const gigabytes = Math.min(totalmem(), process.constrainedMemory() || Infinity) / 2 ** 30;
    return Math.max(Math.floor(Math.min(availableParallelism(), gigabytes, most)), 1);
  }
  const { hardwareConcurrency = 1, deviceMemory = most } = navigator as {
    hardwareConcurrency?: number;
    deviceMemory?: number;
  };
  return Math.max(Math.floor(Math.min(hardwareConcurrency, deviceMemory, most)), 1);
}
