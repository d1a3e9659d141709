import { badInput, PirError } from "../error.js";
import type { Crew } from "./crew.js";
import type { ReadOptions } from "./reading.js";

/** A longer delay would overflow setTimeout, which then fires at once. */
const longestTimeoutMs = 2 ** 31 - 1;

interface Call {
  /** The caller's own signal. */
  signal?: AbortSignal;
  /** Lets a call that waits begin. */
  admit?: () => void;
  stop(reason: unknown): void;
}

/** The calls of a pool that are not over. It ends each at its first failure, its signal, its time limit or the pool's disposal. */
export class Calls {
  readonly #crew: Crew;
  /** In the order in which they were made. */
  readonly #calls = new Set<Call>();
  #closing?: PirError;

  constructor(crew: Crew) {
    this.#crew = crew;
  }

  /** The work is given a signal that is aborted if the call fails in any way. */
  run<Result>(
    { signal, timeoutMs }: Pick<ReadOptions, "signal" | "timeoutMs">,
    work: (signal: AbortSignal) => Promise<Result>,
  ): Promise<Result> {
    return new Promise((resolve, reject) => {
      this.#check(signal, timeoutMs);
      const controller = new AbortController();
      const end = () => {
        clearTimeout(timer);
        this.#remove(call);
      };
      const stop = (reason: unknown) => {
        if (!controller.signal.aborted) {
          controller.abort(reason);
          this.#crew.cancel(controller.signal);
          reject(reason);
          end();
        }
      };
      const call: Call = { signal, stop, admit: () => work(controller.signal).then(resolve, stop).finally(end) };
      const timeOut = () => stop(new PirError(`the call took more than ${timeoutMs} ms`, { code: "timeout" }));
      const timer = timeoutMs && timeoutMs > 0 ? setTimeout(timeOut, Math.min(timeoutMs, longestTimeoutMs)) : undefined;
      signal?.addEventListener("abort", this.#onAbort);
      this.#calls.add(call);
      this.#admit();
    });
  }

  /** Rejects these calls and all later ones, and ends the workers. */
  close(): void {
    this.#closing ??= new PirError("the pool was disposed", { code: "closed" });
    for (const call of [...this.#calls].reverse()) {
      call.stop(this.#closing);
    }
    this.#crew.close(this.#closing);
  }

  #check(signal: AbortSignal | undefined, timeoutMs: number | undefined): void {
    if (this.#closing) {
      throw this.#closing;
    }
    if (signal && typeof signal.throwIfAborted !== "function") {
      throw badInput("signal must be an AbortSignal");
    }
    if (timeoutMs !== undefined && typeof timeoutMs !== "number") {
      throw badInput("timeoutMs must be a number");
    }
    signal?.throwIfAborted();
  }

  /** Calls share one listener, since Node warns of a leak when a signal has more than ten. The last go first, or they would be admitted. */
  readonly #onAbort = (): void => {
    for (const { signal, stop } of [...this.#calls].reverse()) {
      if (signal?.aborted) {
        stop(signal.reason);
      }
    }
  };

  #remove(call: Call): void {
    this.#calls.delete(call);
    if (call.signal && !this.#hasSignal(call.signal)) {
      call.signal.removeEventListener("abort", this.#onAbort);
    }
    this.#admit();
  }

  #hasSignal(signal: AbortSignal): boolean {
    for (const call of this.#calls) {
      if (call.signal === signal) {
        return true;
      }
    }
    return false;
  }

  /** Two calls for each worker keep them all busy. The others have not fetched their files yet, so a thousand cost no more memory. */
  #admit(): void {
    let room = 2 * this.#crew.size;
    for (const call of this.#calls) {
      if (room-- === 0) {
        return;
      }
      const { admit } = call;
      call.admit = undefined;
      admit?.();
    }
  }
}
