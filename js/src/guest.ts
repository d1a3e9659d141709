import { type ErrorCode, PirError } from "./error.js";
import { defineGo, type Go } from "./go.js";
import { type FileSource, readBytes } from "./source.js";
import type { Port } from "./tensor.js";

/** One of the package's .wasm files, for those who serve it from elsewhere or share it among workers. */
export type WasmSource = FileSource | WebAssembly.Module;

/** A tensor or a file as it crosses. These types mirror the Go package internal/wire. */
export interface WireArray extends Port {
  lod?: number[][];
  bytes: Uint8Array;
}

export interface Request {
  call: string;
  handles?: number[];
  arrays?: WireArray[];
  [field: string]: unknown;
}

export interface Reply {
  error?: { message: string; code?: ErrorCode };
  handle: number;
  text: string;
  inputs: Port[];
  outputs: Port[];
  arrays: WireArray[];
  report: unknown;
}

/** What the Go side adds to its global object. */
interface Bridge {
  Go: new () => Go;
  call(header: string, buffers: Uint8Array[]): [string, Uint8Array[]];
}

/** One instance of the WebAssembly module. */
export class Guest {
  readonly #bridge: Bridge;
  readonly #go: Go;
  /** What Go's runtime prints, which it does only as it dies. */
  #lastWords = "";

  private constructor() {
    const globals = { crypto, performance, TextDecoder, TextEncoder, Array, Date, Object, Uint8Array };
    defineGo(globals, {
      writeSync: (_fd, bytes) => {
        this.#lastWords += new TextDecoder().decode(bytes);
      },
    });
    this.#bridge = globals as unknown as Bridge;
    this.#go = new this.#bridge.Go();
    this.#go.exit = () => {};
  }

  static async start(wasm: WasmSource): Promise<Guest> {
    const module =
      wasm instanceof WebAssembly.Module ? wasm : await WebAssembly.compile((await readBytes(wasm)) as BufferSource);
    const guest = new Guest();
    void guest.#go.run(await WebAssembly.instantiate(module, guest.#go.importObject));
    return guest;
  }

  call(request: Request): Reply {
    this.#checkAlive();
    const arrays = request.arrays ?? [];
    const answer = this.#bridge.call(
      JSON.stringify({ ...request, arrays: arrays.map(({ bytes: _, ...header }) => header) }),
      arrays.map((array) => array.bytes),
    );
    this.#checkAlive();
    const [header, buffers] = answer;
    const reply: Reply = { inputs: [], outputs: [], arrays: [], ...JSON.parse(header) };
    if (reply.error) {
      throw new PirError(reply.error.message, reply.error.code);
    }
    reply.arrays = reply.arrays.map((array, i) => ({ ...array, bytes: buffers[i] as Uint8Array }));
    return reply;
  }

  /** Lets go of what the handles stand for. */
  dispose(handles: number[]): void {
    if (!this.#go.exited) {
      this.call({ call: "dispose", handles });
    }
  }

  #checkAlive(): void {
    if (this.#go.exited) {
      throw new PirError(`pir has stopped, and a new instance is needed: ${this.#lastWords.split("\n")[0]}`, "crashed");
    }
  }
}
