import type { Block } from "../document.js";
import { badInput, checkOptions, within } from "../error.js";
import type { InstanceOptions } from "../instance.js";
import type { ModelSource } from "../model-files.js";
import type { OCRModels } from "../ocr.js";
import { ocrWasm } from "../ocr-wasm.js";
import { absolute, isRemote } from "../source.js";
import { compile } from "../wasm.js";
import { Calls } from "./calls.js";
import { Crew } from "./crew.js";
import { type ImageSource, nameOf, readInput, snapshot } from "./input.js";
import { Models, partNames } from "./models.js";
import { type PageBlocks, type PageText, Reading, type ReadOptions } from "./reading.js";
import { defaultWorkers, spawner } from "./spawn.js";

/** What {@link OCRPool.create} takes. */
export interface PoolOptions extends OCRModels<ModelSource>, InstanceOptions {
  /** A layout model. Without it and `table`, {@link OCRPool.parse} still finds paragraphs, headings and most tables, but no figures. */
  layout?: ModelSource;
  table?: ModelSource;
  /** From 1 to 64. The default is one for each core and each gigabyte of memory, and at most 8. */
  workers?: number;
}

/** The structure of a file. */
export interface ParsedDocument {
  pages: PageBlocks[];
  /** Of all the pages, with the paragraphs that go on from one to the next joined. */
  markdown: string;
}

const maxWorkers = 64;
const scanOptionNames = ["minSide", "maxSide", "threshold", "boxThreshold", "unclipRatio", "minScore"] as const;

/** Ends the workers of a pool that was dropped without being disposed. */
const dropped = new FinalizationRegistry<Calls>((calls) => calls.close());

/**
 * OCR in workers of its own, which leaves the caller's thread free. The workers share the pages of all its calls,
 * and the tiles and lines of a page. The answers do not depend on their number. Idle ones do not keep Node running.
 */
export class OCRPool {
  readonly #crew: Crew;
  readonly #models: Models;
  readonly #calls: Calls;

  private constructor(crew: Crew, models: Models, calls: Calls) {
    this.#crew = crew;
    this.#models = models;
    this.#calls = calls;
    dropped.register(this, calls);
  }

  /** Fetches the models once, and compiles them in each worker. */
  static async create(options: PoolOptions): Promise<OCRPool> {
    checkOptions(options, [...partNames, "dictionary", "precision", "workers", "wasm"]);
    const { workers = await defaultWorkers() } = options;
    if (!Number.isInteger(workers) || workers < 1 || workers > maxWorkers) {
      throw badInput(`workers is ${JSON.stringify(workers)}, want a whole number from 1 to ${maxWorkers}`);
    }
    const crew = new Crew(workers, await spawner());
    const calls = new Calls(crew);
    try {
      return new OCRPool(crew, await calls.run({}, (signal) => start(crew, options, signal)), calls);
    } catch (error) {
      calls.close();
      throw error;
    }
  }

  /** How many workers it has. */
  get workers(): number {
    return this.#crew.size;
  }

  /** Returns the text of each page. Only a TIFF has several. */
  read(image: ImageSource, options: ReadOptions = {}): Promise<PageText[]> {
    return this.#call(image, options, false, async (pages) => pages);
  }

  /** Reads each page and finds its structure. */
  parse(image: ImageSource, options: ReadOptions<PageBlocks> = {}): Promise<ParsedDocument> {
    return this.#call(image, options as ReadOptions, true, async (read, signal) => {
      const pages = read as PageBlocks[];
      if (pages.length < 2) {
        return { pages, markdown: pages[0]?.markdown ?? "" };
      }
      // Markdown needs no boxes of lines, which would take long to copy for a whole book.
      const blocks = pages.map((page) => page.blocks.map(withoutLines));
      const markdown = await this.#crew.run(signal, async (thread) => {
        await this.#models.start(thread);
        return thread.call("markdown", blocks);
      });
      return { pages, markdown };
    });
  }

  /** Ends the workers. Calls that are not over, and any later ones, are rejected with the code "closed". */
  dispose(): void {
    this.#calls.close();
  }

  async #call<Result>(
    image: ImageSource,
    options: ReadOptions,
    parses: boolean,
    conclude: (pages: PageText[], signal: AbortSignal) => Promise<Result>,
  ): Promise<Result> {
    checkOptions(options, [...scanOptionNames, "pages", "signal", "timeoutMs", "onProgress", "onPage"]);
    const { timeoutMs, ...rest } = options;
    const source = await snapshot(image);
    return this.#calls.run({ signal: rest.signal, timeoutMs }, async (signal) => {
      const input = await readInput(source, this.#crew, signal);
      const reading = new Reading({ crew: this.#crew, models: this.#models }, input, { ...rest, signal }, parses);
      const pages = await reading.pages().catch((error) => Promise.reject(within(nameOf(image), error)));
      return conclude(pages, signal);
    });
  }
}

/** Loads the models into every worker. The first also tries those for parsing, so that a wrong one fails now. */
async function start(crew: Crew, options: PoolOptions, signal: AbortSignal): Promise<Models> {
  const wasm = options.wasm ?? (await ocrWasm());
  const [files, module] = await Promise.all([
    Models.read(options),
    isRemote(wasm) ? crew.run(signal, (thread) => thread.call("compile", absolute(wasm))) : compile(wasm),
  ]);
  const models = new Models(module, files, { dictionary: options.dictionary, precision: options.precision });
  const load = (_: unknown, index: number) =>
    crew.run(signal, async (thread) => {
      await models.start(thread);
      if (index === 0) {
        await models.addStructure(thread);
      }
    });
  await Promise.all(Array.from({ length: crew.size }, load));
  return models;
}

function withoutLines({ lines: _, table, ...block }: Block): Block {
  return { ...block, table: table && { ...table, cells: table.cells.map((cell) => ({ ...cell, lines: undefined })) } };
}
