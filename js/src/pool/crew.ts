import type { Spawn } from "./spawn.js";
import { Thread } from "./thread.js";

/** How long a worker may go on with work that nobody wants. To end it costs its models, which take about as long to load. */
const graceMs = 500;

/** A page that idle workers may help with. */
export interface Offer {
  readonly signal: AbortSignal;
  /** How many of its tiles or lines nobody has taken yet. */
  readonly backlog: number;
  /** Whether one more worker may open the page. */
  readonly hasRoom: boolean;
  isOpenIn(thread: Thread): boolean;
  /** Opens the page in a worker or, if it is open there, does one piece of the backlog. It never fails. */
  help(thread: Thread): Promise<void>;
}

interface Waiter {
  signal: AbortSignal;
  start(thread: Thread): void;
  reject(reason: unknown): void;
}

/**
 * Shares a pool's workers out. A page keeps one worker from its start to its end, and pages get theirs in turn.
 * Workers that no page waits for help with the others' tiles and lines.
 */
export class Crew {
  readonly size: number;
  readonly #spawn: Spawn;
  #idle: Thread[] = [];
  /** The signal of each busy worker's work, and the timer that ends it once that is aborted. */
  readonly #busy = new Map<Thread, { signal: AbortSignal; timer?: ReturnType<typeof setTimeout> }>();
  readonly #waiting = new Set<Waiter>();
  readonly #offers = new Set<Offer>();

  constructor(size: number, spawn: Spawn) {
    this.size = size;
    this.#spawn = spawn;
  }

  /** Waits for a worker, and has it to itself until the work is over. */
  run<Result>(signal: AbortSignal, work: (thread: Thread) => Promise<Result>): Promise<Result> {
    return new Promise((resolve, reject) => {
      signal.throwIfAborted();
      // The work begins once dispatch is over, since it may call that too.
      const start = (thread: Thread) => this.#lend(thread, signal, () => Promise.resolve(thread).then(work));
      this.#waiting.add({ signal, reject, start: (thread) => start(thread).then(resolve, reject) });
      this.dispatch();
    });
  }

  /** Lets idle workers take up an offer for as long as some work lasts. */
  async offering<Result>(offer: Offer, work: () => Promise<Result>): Promise<Result> {
    this.#offers.add(offer);
    this.dispatch();
    try {
      return await work();
    } finally {
      this.#offers.delete(offer);
    }
  }

  /** Gives work to the idle workers, and to new ones in the place of those that have ended. */
  dispatch(): void {
    this.#idle = this.#idle.filter((thread) => !thread.hasEnded && !this.#employ(thread));
    while (this.#idle.length + this.#busy.size < this.size && (this.#waiting.size > 0 || this.#choose())) {
      this.#employ(new Thread(this.#spawn));
    }
  }

  /** Drops the work of a signal that was aborted. WebAssembly cannot be interrupted, so a worker that goes on with it is ended. */
  cancel(signal: AbortSignal): void {
    for (const waiter of this.#waiting) {
      if (waiter.signal === signal) {
        this.#waiting.delete(waiter);
        waiter.reject(signal.reason);
      }
    }
    for (const [thread, loan] of this.#busy) {
      if (loan.signal === signal) {
        loan.timer = setTimeout(() => thread.end(signal.reason), graceMs);
      }
    }
  }

  /** Ends every worker. All work must have been cancelled. */
  close(reason: unknown): void {
    for (const thread of [...this.#idle, ...this.#busy.keys()]) {
      thread.end(reason);
    }
  }

  #employ(thread: Thread): boolean {
    const [waiter] = this.#waiting;
    if (waiter) {
      this.#waiting.delete(waiter);
      waiter.start(thread);
      return true;
    }
    const offer = this.#choose(thread);
    if (offer) {
      void this.#lend(thread, offer.signal, () => offer.help(thread));
    }
    return offer !== undefined;
  }

  /** A worker stays with the page that it has open, unless that has nothing to do and another has. With none, it opens one ahead. */
  #choose(thread?: Thread): Offer | undefined {
    const offers = [...this.#offers].filter(({ signal }) => !signal.aborted);
    const own = thread && offers.find((offer) => offer.isOpenIn(thread));
    if (own?.backlog) {
      return own;
    }
    const [fullest] = offers.filter(({ hasRoom }) => hasRoom).sort((a, b) => b.backlog - a.backlog);
    return own && !fullest?.backlog ? undefined : fullest;
  }

  async #lend<Result>(thread: Thread, signal: AbortSignal, work: () => Promise<Result>): Promise<Result> {
    this.#busy.set(thread, { signal });
    try {
      return await work();
    } finally {
      clearTimeout(this.#busy.get(thread)?.timer);
      this.#busy.delete(thread);
      this.#idle.unshift(thread); // It has the latest input open.
      this.dispatch();
    }
  }
}
