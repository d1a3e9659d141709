import type { Page } from "../document.js";
import type { Line } from "../vision.js";
import type { Crew, Offer } from "./crew.js";
import type { Tally } from "./progress.js";
import type { Thread } from "./thread.js";

/** Each worker on a page holds all of it, so a huge one gets fewer helpers. A4 at 300 dpi has 9 million pixels. */
const maxSharedPixels = 150_000_000;

/** A page, which any worker can open. */
export interface PageSource {
  signal: AbortSignal;
  isOpenIn(thread: Thread): boolean;
  open(thread: Thread): Promise<void>;
}

/** A line's time grows with its length over its height. */
function costOf({ box }: Line): number {
  const [across = 1, down = 1] = [0, 1].map((i) => {
    const [[x0, y0], [x1, y1]] = box.slice(i) as [[number, number], [number, number]];
    return Math.hypot(x1 - x0, y1 - y0) + 1;
  });
  return Math.max(across / down, down / across);
}

/** The OCR of one page, in the stages of Go's vision.Scan. One worker leads, and idle ones take some of its tiles and lines. */
export class SharedPage implements Offer {
  readonly signal: AbortSignal;
  readonly #crew: Crew;
  readonly #source: PageSource;
  readonly #leader: Thread;
  /** The workers that have opened the page, or are opening it. */
  readonly #helpers = new Map<Thread, { isOpening: boolean }>();
  /** One may open the page before its size is known, to be ready for the second tile. */
  #maxHelpers = 1;
  #isSearching = true;
  #backlog: ((thread: Thread) => Promise<void>)[] = [];

  constructor(crew: Crew, source: PageSource, leader: Thread) {
    this.signal = source.signal;
    this.#crew = crew;
    this.#source = source;
    this.#leader = leader;
  }

  get backlog(): number {
    return this.#backlog.length;
  }

  get hasRoom(): boolean {
    const helping = [...this.#helpers].filter(([thread, { isOpening }]) => isOpening || this.isOpenIn(thread));
    return helping.length < this.#maxHelpers;
  }

  isOpenIn(thread: Thread): boolean {
    return !thread.hasEnded && this.#source.isOpenIn(thread);
  }

  async help(thread: Thread): Promise<void> {
    if (this.isOpenIn(thread)) {
      return this.#backlog.pop()?.(thread);
    }
    const helper = { isOpening: true };
    this.#helpers.set(thread, helper);
    try {
      await this.#source.open(thread);
      if (this.#isSearching) {
        await thread.call("survey"); // which scales the image for the detector
      }
    } catch {
      this.#maxHelpers = 0; // The leader meets the same failure, or can do without help.
    }
    helper.isOpening = false;
  }

  read(tally: Tally): Promise<Page> {
    return this.#crew.offering(this, async () => {
      await this.#source.open(this.#leader);
      const { pixels, tiles, turn } = await this.#leader.call("survey");
      this.#maxHelpers &&= Math.floor(maxSharedPixels / pixels) - 1;
      let page = await this.#search(tiles, turn);
      if (page.turn !== turn) {
        page = await this.#search(tiles, page.turn); // The detector misses short text that is not upright.
      }
      this.#isSearching = false;
      const countLine = tally.found(page.lines.length);
      const lines = await this.#share(page.lines, costOf, async (thread, line) => {
        const read = await thread.call("recognize", line);
        countLine();
        return read;
      });
      return this.#leader.call("finish", { ...page, lines });
    });
  }

  async #search(tiles: number, turn: number): Promise<Page> {
    const indices = Array.from({ length: tiles }, (_, i) => i);
    const parcels = [];
    for (const map of await this.#share(
      indices,
      () => 1,
      (thread, tile) => thread.call("detect", tile, turn),
    )) {
      parcels.push(await this.#leader.send(map));
    }
    return this.#leader.call("find", parcels);
  }

  /** Returns the result for each item. The costliest go first, so that the workers end together. */
  async #share<Item, Result>(
    items: Item[],
    cost: (item: Item) => number,
    work: (thread: Thread, item: Item) => Promise<Result>,
  ): Promise<Result[]> {
    const results: Result[] = [];
    const taken: Promise<void>[] = [];
    let failure: { error: unknown } | undefined;
    const attempt = async (thread: Thread, index: number, item: Item) => {
      try {
        this.signal.throwIfAborted();
        results[index] = await work(thread, item);
      } catch (error) {
        failure ??= { error };
        this.#backlog = [];
      }
    };
    const cheapestFirst = [...items.entries()].sort(([, a], [, b]) => cost(a) - cost(b));
    this.#backlog = cheapestFirst.map(([index, item]) => (thread) => {
      const step = attempt(thread, index, item);
      taken.push(step);
      return step;
    });
    let own = this.#backlog.pop()?.(this.#leader);
    this.#crew.dispatch();
    while (own) {
      await own;
      own = this.#backlog.pop()?.(this.#leader);
    }
    await Promise.all(taken);
    if (failure) {
      throw failure.error;
    }
    return results;
  }
}
