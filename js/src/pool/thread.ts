import { PirError } from "../error.js";
import type { Contents } from "../source.js";
import type { Parcel, Service } from "./service.js";
import type { Link, Spawn } from "./spawn.js";
import type { Reply } from "./worker.js";

/** The most bytes that the page copies at a time. It takes a millisecond or two. */
const pieceSize = 2 << 20;

function transferable(argument: unknown): Transferable[] {
  if (ArrayBuffer.isView(argument)) {
    return [argument.buffer as ArrayBuffer];
  }
  return typeof ImageBitmap === "function" && argument instanceof ImageBitmap ? [argument] : [];
}

/** One worker, from its start to its end. It takes one request at a time. */
export class Thread {
  /** What the worker has been given, so that it is not sent twice. */
  readonly has: { models?: boolean; structure?: boolean; input?: symbol; page?: number } = {};
  readonly #link?: Link;
  #pending?: { resolve(value: unknown): void; reject(error: unknown): void };
  #ending?: { reason: unknown };
  #lastParcel = 0;

  constructor(spawn: Spawn) {
    try {
      this.#link = spawn(
        (reply) => this.#settle(reply),
        (cause) => this.#crash(cause),
      );
      this.#link.setBusy(false);
    } catch (error) {
      this.#crash((error as Error).message);
    }
  }

  get hasEnded(): boolean {
    return this.#ending !== undefined;
  }

  /** Calls a method of the worker's {@link Service}. Bytes and bitmaps among the arguments are given away. */
  call<Method extends keyof Service>(
    method: Method,
    ...args: Parameters<Service[Method]>
  ): Promise<Awaited<ReturnType<Service[Method]>>> {
    return new Promise((resolve, reject) => {
      if (this.#ending) {
        throw this.#ending.reason;
      }
      this.#link?.post({ method, args }, args.flatMap(transferable));
      this.#link?.setBusy(true);
      this.#pending = { resolve, reject };
    });
  }

  /** Gives the worker a copy of a file. Bytes go in pieces, between which the page is free. */
  async send(contents: Contents): Promise<Parcel> {
    const parcel = ++this.#lastParcel;
    if (contents instanceof Blob) {
      await this.call("receiveBlob", parcel, contents);
      return parcel;
    }
    for (let offset = 0; offset === 0 || offset < contents.length; offset += pieceSize) {
      const piece = new Uint8Array(contents.subarray(offset, offset + pieceSize));
      await this.call("receive", parcel, contents.length, offset, piece);
    }
    return parcel;
  }

  /** Stops the worker at once. Its request, and any later one, fails with the reason. */
  end(reason: unknown): void {
    if (!this.#ending) {
      this.#ending = { reason };
      this.#link?.terminate();
      this.#pending?.reject(reason);
    }
  }

  #settle(reply: Reply): void {
    if (this.#ending) {
      return;
    }
    this.#link?.setBusy(false);
    if ("value" in reply) {
      this.#pending?.resolve(reply.value);
    } else if (reply.failure.code === "crashed") {
      this.#crash(reply.failure.message.replace(/^.*a new instance is needed: /, ""));
    } else {
      this.#pending?.reject(new PirError(reply.failure.message, reply.failure));
    }
  }

  #crash(cause: string): void {
    this.end(new PirError(`a worker has crashed: ${cause}`, { code: "crashed" }));
  }
}
