import { signal } from "@preact/signals";
import { proxy, type Remote } from "comlink";
import type { Task } from "paddle-pir";
import { type Failure, runner, Stopped } from "../engine/client.ts";
import type { Engine, Seen } from "../engine/engine.ts";
import type { Result, Results } from "../engine/execute.ts";
import type { Feeds } from "../engine/feeds.ts";
import type { Recipe, Stage } from "../engine/recipe.ts";
import type { History } from "../engine/watch.ts";
import { hasCollectives, isPicture } from "../program/roles.ts";
import type { Seed } from "./project.ts";

export type Source = "picture" | "arrays" | "typed" | "random";

/** What is known of a run. It is filled in as the work goes on. */
export interface Outcome {
  stage: Stage;
  feeds?: Feeds[];
  picture?: File;
  seen?: Seen;
  results?: Results;
  /** The milliseconds of each op, by id. */
  times?: Map<number, number>;
  failure?: Failure;
  stopped?: boolean;
}

export interface OCRPair {
  det: Stage;
  rec: Stage;
}

export const maxRanks = 16;

/** The picture and the labels serve every open model, so that a detector and a recogniser share them. */
export const picture = signal<File | undefined>(undefined);
export const labels = signal<File | undefined>(undefined);

async function readLabels(): Promise<string[] | undefined> {
  return (await labels.peek()?.text())?.replace(/\r?\n$/, "").split(/\r?\n/);
}

/** Typed sizes do not change the ops as they are written, which may then run at any size. */
function runnable({ recipe, depth }: Stage): Recipe {
  return depth > 0 ? recipe : { ...recipe, shapes: {} };
}

/** The inputs that a project runs on, and its last run. */
export class RunState {
  /** Unset until the user chooses. */
  readonly source = signal<Source | undefined>(undefined);
  readonly task = signal<Task | "ocr" | "auto" | undefined>(undefined);
  readonly archives;
  readonly typed;
  readonly ranks;
  readonly showsTimes = signal(true);
  readonly outcome = signal<Outcome | undefined>(undefined);
  #requests = 0;
  #fetching?: Promise<unknown>;

  constructor({ typed = [], archives = [] }: Pick<Seed, "typed" | "archives">) {
    this.archives = signal(archives);
    this.typed = signal(typed.map((texts) => new Map(Object.entries(texts))));
    this.ranks = signal(Math.min(Math.max(typed.length, archives.length, 2), maxRanks));
  }

  sourceFor(stage: Stage): Source {
    const offered: [Source, unknown][] = [
      ["typed", this.typed.value.length],
      ["picture", picture.value && stage.inputs.some(isPicture)],
      ["arrays", this.archives.value.length],
      ["picture", stage.inputs.some(isPicture)],
    ];
    return this.source.value ?? offered.find(([, fits]) => fits)?.[0] ?? "random";
  }

  /** OCR is what is done with a pair, unless the user says otherwise. */
  taskFor(pair: OCRPair | undefined): Task | "ocr" | "auto" {
    const task = this.task.value ?? "ocr";
    return task === "ocr" && !pair ? "auto" : task;
  }

  /** Whether the chosen source has its files. */
  isReady(stage: Stage): boolean {
    const source = this.sourceFor(stage);
    return source === "picture" ? picture.value !== undefined : source !== "arrays" || this.archives.value.length > 0;
  }

  ranksFor(stage: Stage): number {
    return hasCollectives(stage) ? this.ranks.value : 1;
  }

  type(rank: number, input: string, text: string): void {
    const typed = this.typed.peek();
    const ranks = Array.from({ length: Math.max(typed.length, rank + 1) }, (_, i) => new Map(typed[i]));
    ranks[rank]?.set(input, text);
    this.typed.value = ranks;
  }

  /** Runs a stage, and shows each part of the outcome as soon as it is there. */
  async start(stage: Stage, pair: OCRPair | undefined): Promise<void> {
    runner.stop();
    let outcome: Outcome = { stage };
    this.outcome.value = outcome;
    const note = (part: Partial<Outcome>) => {
      if (this.outcome.peek() === outcome) {
        outcome = { ...outcome, ...part };
        this.outcome.value = outcome;
      }
    };
    try {
      const onPicture = this.sourceFor(stage) === "picture";
      const task = this.taskFor(pair);
      if (onPicture && task === "ocr") {
        note(await this.#read(pair as OCRPair));
        return;
      }
      note(onPicture ? await this.#look(stage, task as Task | "auto") : { feeds: await this.#feeds(stage) });
      await this.#measure(stage, outcome.feeds ?? [], note);
    } catch (error) {
      note(error instanceof Stopped ? { stopped: true } : { failure: error as Failure });
    }
  }

  /** Runs again on the same inputs, as far as one value. */
  async fetch({ stage, feeds = [] }: Outcome, label: string): Promise<Result> {
    const fetch = (engine: Remote<Engine>) => engine.run(runnable(stage), feeds, hasCollectives(stage), [label]);
    return (await this.#inTurn(label, fetch)).outputs[0] as Result;
  }

  /** Runs again on the same inputs, and looks on at a value inside a region. */
  watch({ stage, feeds = [] }: Outcome, label: string): Promise<History> {
    return this.#inTurn(label, (engine) => engine.watch(runnable(stage), feeds[0] ?? {}, label));
  }

  /** Of the requests that wait for their turn, only the last runs. */
  async #inTurn<T>(label: string, work: (engine: Remote<Engine>) => Promise<T>): Promise<T> {
    const request = ++this.#requests;
    await this.#fetching?.catch(() => {});
    if (request !== this.#requests) {
      throw new Stopped();
    }
    const fetching = runner.use({ label: `Computing ${label}` }, work);
    this.#fetching = fetching;
    return fetching;
  }

  async #measure(stage: Stage, feeds: Feeds[], note: (part: Partial<Outcome>) => void): Promise<void> {
    const [recipe, onRanks] = [runnable(stage), hasCollectives(stage)];
    const label = onRanks ? `Running on ${feeds.length} ranks` : "Running";
    note({ results: await runner.use({ label }, (engine) => engine.run(recipe, feeds, onRanks)) });
    if (!onRanks) {
      note({
        times: await runner.use({ label: "Timing each op" }, (engine) => engine.profile(recipe, feeds[0] ?? {})),
      });
    }
  }

  #feeds(stage: Stage): Promise<Feeds[]> {
    const { inputs } = stage;
    const source = this.sourceFor(stage);
    const ranks = Array.from({ length: this.ranksFor(stage) }, (_, rank) => rank);
    const archives = this.archives.peek();
    const typed = source === "typed" ? this.typed.peek() : [];
    return runner.use({ label: "Preparing the inputs" }, (engine) =>
      source === "arrays"
        ? engine.readFeeds(
            { inputs },
            ranks.map((rank) => archives[rank % archives.length] as File),
          )
        : engine.makeFeeds(
            { inputs },
            ranks.map((rank) => typed[rank] ?? new Map()),
          ),
    );
  }

  async #look(stage: Stage, task: Task | "auto"): Promise<Partial<Outcome>> {
    const file = picture.peek() as File;
    const [, , height = -1, width = -1] = stage.recipe.shapes[stage.inputs.find(isPicture)?.name ?? ""] ?? [];
    const options = {
      ...(task !== "auto" && { task }),
      ...(width > 0 && height > 0 && { width, height }),
      labels: await readLabels(),
    };
    const { seen, feeds } = await runner.use({ label: `Looking at ${file.name}` }, (engine) =>
      engine.look(runnable(stage), file, options),
    );
    return { picture: file, seen, feeds: new Array(this.ranksFor(stage)).fill(feeds) };
  }

  async #read({ det, rec }: OCRPair): Promise<Partial<Outcome>> {
    const file = picture.peek() as File;
    const models = { det: runnable(det), rec: runnable(rec), dictionary: await readLabels() };
    const seen = await runner.use({ label: "Finding text" }, (engine, report) => {
      const onLine = (read: number, lines: number) =>
        report({ label: `Read ${read} of ${lines} lines`, share: read / lines });
      return engine.read(models, file, proxy(onLine));
    });
    return { picture: file, seen };
  }
}
