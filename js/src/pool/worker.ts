// The script of a pool's worker. It answers each request with a method of one Service.
import { type Failure, PirError } from "../error.js";
import { builtin, inNode } from "../node.js";
import { Service } from "./service.js";

export interface Request {
  method: keyof Service;
  args: unknown[];
}

export type Reply = { value: unknown } | { failure: Failure };

const service = new Service();

async function answer({ method, args }: Request): Promise<Reply> {
  try {
    return { value: await Reflect.apply(service[method], service, args) };
  } catch (error) {
    const { message, code, line, column } = error instanceof PirError ? error : new PirError((error as Error).message);
    return { failure: { message, code, line, column } };
  }
}

/** The page only passes pixels and maps of scores on, and must not spend its time on copying them. */
function transferable(reply: Reply): ArrayBuffer[] {
  const value = "value" in reply ? reply.value : undefined;
  return ArrayBuffer.isView(value) ? [value.buffer as ArrayBuffer] : [];
}

function serve(port: Pick<MessagePort, "onmessage" | "postMessage">): void {
  port.onmessage = async ({ data }) => {
    const reply = await answer(data);
    port.postMessage(reply, transferable(reply));
  };
}

if (inNode) {
  void builtin("node:worker_threads").then(({ parentPort }) => serve(parentPort as unknown as MessagePort));
} else {
  serve(self as unknown as MessagePort);
}
