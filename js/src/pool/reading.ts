import type { Page, ParsedPage } from "../document.js";
import { badInput, within } from "../error.js";
import type { ScanOptions } from "../ocr.js";
import type { RunOptions } from "../session.js";
import type { Crew } from "./crew.js";
import type { Input } from "./input.js";
import type { Models } from "./models.js";
import { type Progress, Tally } from "./progress.js";
import type { History } from "./service.js";
import { type PageSource, SharedPage } from "./shared-page.js";
import type { Thread } from "./thread.js";

/** A page that has been read. */
export interface PageText extends Page {
  /** Its place in its file, from 1. */
  number: number;
  /** The lines, each with a newline after it. */
  text: string;
}

/** A page that has been parsed. */
export interface PageBlocks extends PageText, ParsedPage {}

/** What {@link OCRPool.read} and {@link OCRPool.parse} take. A throw from a callback ends the call. */
export interface ReadOptions<Result = PageText> extends ScanOptions, RunOptions {
  /** The numbers of the pages to read, from 1, in place of all of them. They are read in the file's order. */
  pages?: number[];
  /** Rejects the call with the signal's reason, and stops its work. */
  signal?: AbortSignal;
  onProgress?: (progress: Progress) => void;
  /** Is given each page as soon as it and those before it are done. */
  onPage?: (page: Result) => void;
}

function choosePages(count: number, wanted?: number[]): number[] {
  const isPage = (number: number) => Number.isInteger(number) && number >= 1 && number <= count;
  if (wanted !== undefined && !(Array.isArray(wanted) && wanted.every(isPage))) {
    throw badInput(`pages is ${JSON.stringify(wanted)}, want a list of numbers from 1 to ${count}`);
  }
  return wanted ? [...new Set(wanted)].sort((a, b) => a - b) : Array.from({ length: count }, (_, i) => i + 1);
}

/** One call's work on one input. */
export class Reading {
  readonly #id = Symbol();
  readonly #crew: Crew;
  readonly #models: Models;
  readonly #input: Input;
  readonly #signal: AbortSignal;
  readonly #options: Pick<ReadOptions<PageText & Partial<ParsedPage>>, "pages" | "onPage" | "onProgress">;
  readonly #scanOptions: ScanOptions;
  readonly #parses: boolean;
  #pageCount = 0;
  #numbers: number[] = [];
  /** The pages that have been read, by number, and wait for those before them. */
  readonly #early = new Map<number, Page>();
  readonly #done: (PageText & Partial<ParsedPage>)[] = [];
  #history: History = {};

  constructor(
    { crew, models }: { crew: Crew; models: Models },
    input: Input,
    { signal, pages, onPage, onProgress, ...scanOptions }: Omit<ReadOptions, "timeoutMs"> & { signal: AbortSignal },
    parses: boolean,
  ) {
    this.#crew = crew;
    this.#models = models;
    this.#input = input;
    this.#signal = signal;
    this.#options = { pages, onPage, onProgress };
    this.#scanOptions = scanOptions;
    this.#parses = parses;
  }

  async pages(): Promise<(PageText & Partial<ParsedPage>)[]> {
    await this.#crew.run(this.#signal, (thread) => this.#openInput(thread));
    this.#numbers = choosePages(this.#pageCount, this.#options.pages);
    const tally = new Tally(this.#numbers.length, (progress) => this.#tell(this.#options.onProgress, progress));
    // No more pages queue than there are workers, so a long file does not hold up the calls after it.
    const unread = this.#numbers.values();
    const lane = async (): Promise<void> => {
      const { value: number } = unread.next();
      if (number !== undefined) {
        const { rest } = await this.#crew.run(this.#signal, async (thread) => {
          const page = new SharedPage(this.#crew, this.#source(number), thread);
          this.#early.set(number, await this.#naming(number, page.read(tally)));
          await this.#deliver(thread, tally);
          return { rest: lane() }; // The next page queues now, or this worker would go off to help with another.
        });
        await rest;
      }
    };
    await Promise.all(Array.from({ length: this.#crew.size }, lane));
    return this.#done;
  }

  /** Completes the pages whose turn has come. They are parsed in order, since those before show what a running header is. */
  async #deliver(thread: Thread, tally: Tally): Promise<void> {
    for (;;) {
      const number = this.#numbers[this.#done.length] as number;
      const page = this.#early.get(number);
      if (!page) {
        return;
      }
      this.#early.delete(number);
      const structure = this.#parses ? await this.#naming(number, this.#analyze(thread, number, page)) : {};
      const text = page.lines.map((line) => `${line.text}\n`).join("");
      const result = { number, ...page, text, ...structure };
      this.#done.push(result);
      this.#tell(this.#options.onPage, result);
      tally.finishPage();
    }
  }

  async #analyze(thread: Thread, number: number, page: Page): Promise<ParsedPage> {
    await this.#source(number).open(thread);
    await this.#models.addStructure(thread);
    const { history, ...structure } = await thread.call("analyze", page, this.#history);
    this.#history = history;
    return structure;
  }

  #source(number: number): PageSource {
    const isOpenIn = ({ has }: Thread) => has.input === this.#id && has.page === number;
    const open = async (thread: Thread) => {
      this.#signal.throwIfAborted();
      if (!isOpenIn(thread)) {
        await this.#openInput(thread);
        thread.has.page = undefined;
        await thread.call("openPage", number, this.#scanOptions);
        thread.has.page = number;
      }
    };
    return { signal: this.#signal, isOpenIn, open };
  }

  async #openInput(thread: Thread): Promise<void> {
    if (thread.has.input !== this.#id) {
      thread.has.input = thread.has.page = undefined;
      await this.#models.start(thread);
      this.#pageCount = await thread.call("openInput", await thread.send(this.#input.contents), this.#input.frame);
      thread.has.input = this.#id;
    }
  }

  #naming<Result>(number: number, work: Promise<Result>): Promise<Result> {
    return work.catch((error) => Promise.reject(within(this.#pageCount > 1 ? `page ${number}` : undefined, error)));
  }

  /** Nothing is told once the call has been rejected. */
  #tell<News>(listener: ((news: News) => void) | undefined, news: News): void {
    this.#signal.throwIfAborted();
    listener?.(news);
  }
}
