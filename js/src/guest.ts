import { badInput, type Failure, PirError, unknownOption } from "./error.js";
import { defineGo, type Go } from "./go.js";
import type { ModelFiles } from "./model-files.js";
import { fromTensor, toTensor } from "./tensor.js";

/** The number by which JavaScript knows an object that stays in Go. */
export type Handle = number;

interface Reply {
  value?: unknown;
  error?: Failure;
}

/** What the Go side, wasm/bridge, adds to its global object. */
interface Bridge {
  Go: new () => Go;
  call(name: string, ...args: unknown[]): Reply;
}

/** Parses JSON in which {"$":i} stands for one of the values that it cannot hold. */
function revive(text: string, others: unknown[]): unknown {
  const restore = (_: string, value: { $?: unknown }) => (typeof value?.$ === "number" ? others[value.$] : value);
  return JSON.parse(text, others.length > 0 ? restore : undefined);
}

/** What the Go side calls. */
const helpers = {
  fromTensor,
  toTensor,
  revive,
  unknownOption,
  show: (value: unknown) => (value instanceof Error ? value.message : String(value)),
};

/** One instance of the WebAssembly module. */
export class Guest {
  readonly #bridge: Bridge;
  readonly #go: Go;
  /** What Go's runtime prints, which it does only as it dies. */
  #lastWords = "";

  private constructor() {
    const globals = {
      console,
      crypto,
      performance,
      TextDecoder,
      TextEncoder,
      Array,
      Date,
      Object,
      Uint8Array,
      ...helpers,
    };
    defineGo(globals, {
      writeSync: (_fd, bytes) => {
        this.#lastWords += new TextDecoder().decode(bytes);
      },
    });
    this.#bridge = globals as unknown as Bridge;
    this.#go = new this.#bridge.Go();
    // A timer that fired afterwards would throw where nobody can catch it.
    this.#go.exit = () => this.#go._scheduledTimeouts.forEach(clearTimeout);
  }

  static async start(module: WebAssembly.Module): Promise<Guest> {
    const guest = new Guest();
    void guest.#go.run(await WebAssembly.instantiate(module, guest.#go.importObject));
    return guest;
  }

  call<Result>(name: string, ...args: unknown[]): Result {
    this.#checkAlive();
    const reply = this.#enter(name, args);
    this.#checkAlive();
    if (reply.error) {
      throw new PirError(reply.error.message, reply.error);
    }
    return reply.value as Result;
  }

  load(files: ModelFiles): Handle {
    const names = Object.keys(files);
    return this.call("load", files, names.length === 1 ? names[0] : ".");
  }

  dispose(handle: Handle): void {
    if (!this.#go.exited) {
      this.call("dispose", handle);
    }
  }

  /** A throw that passes through Go, such as a stack overflow, leaves it unfit to go on. */
  #enter(name: string, args: unknown[]): Reply {
    try {
      return this.#bridge.call(name, ...args);
    } catch (cause) {
      this.#lastWords ||= helpers.show(cause);
      this.#go.exited = true;
      this.#go.exit(1);
      return {};
    }
  }

  #checkAlive(): void {
    if (this.#go.exited) {
      throw new PirError(`pir has stopped, and a new instance is needed: ${this.#lastWords.split("\n")[0]}`, {
        code: "crashed",
      });
    }
  }
}

/** An object that lives in the memory of an instance. */
export abstract class Resident {
  readonly #guest: Guest;
  readonly #handle: Handle;

  /** @internal */
  constructor(guest: Guest, handle: Handle) {
    this.#guest = guest;
    this.#handle = handle;
  }

  /** @internal */
  static handleIn(guest: Guest, object: Resident): Handle {
    if (!(#guest in Object(object)) || object.#guest !== guest) {
      throw badInput("want a model that this instance has loaded");
    }
    return object.#handle;
  }

  /** @internal */
  protected handleOf(other: Resident): Handle {
    return Resident.handleIn(this.#guest, other);
  }

  /** @internal */
  protected call<Result>(name: string, ...args: unknown[]): Result {
    return this.#guest.call(name, this.#handle, ...args);
  }

  /** @internal */
  protected make<Made>(kind: new (guest: Guest, handle: Handle) => Made, name: string, ...args: unknown[]): Made {
    return new kind(this.#guest, this.call(name, ...args));
  }

  /** Frees its memory for other models. What was made from it goes on working. */
  dispose(): void {
    this.#guest.dispose(this.#handle);
  }
}
