import { signal } from "@preact/signals";
import { proxy, type Remote } from "comlink";
import type { Task } from "paddle-pir";
import { type Failure, type Progress, runner, Stopped } from "../engine/client.ts";
import type { Engine } from "../engine/engine.ts";
import type { Result, Results } from "../engine/execute.ts";
import type { Feeds } from "../engine/feeds.ts";
import type { Finding } from "../engine/images.ts";
import type { Recipe, Stage } from "../engine/recipe.ts";
import type { History } from "../engine/watch.ts";
import { readText } from "../files/gather.ts";
import { count } from "../program/format.ts";
import { hasCollectives, isImage, randomOpsOf } from "../program/roles.ts";
import type { Project } from "./project.ts";

export type Source = "image" | "arrays" | "typed" | "random";
export type Goal = Task | "ocr" | "parse" | "auto";

/** What a project can be given to run on. */
export interface Inputs {
  /** For each rank, by name. */
  typed?: Record<string, string>[];
  /** .npz and .npy files. */
  arrays?: File[];
  images?: File[];
  labels?: File;
}

/** The place of a model in a pipeline. */
export type Part = "det" | "rec" | "layout" | "table";
export type Pipeline = Record<"det" | "rec", Project> & Partial<Record<Part, Project>>;

/** All that a run's outcome depends on. What does not apply to its source is left out. */
export interface Setup extends Partial<Record<Part, Stage>> {
  stage: Stage;
  source: Source;
  ranks: number;
  typed?: Map<string, string>[];
  arrays?: File[];
  images?: File[];
  labels?: File;
  task?: Goal;
  /** The names of the models of OCR. */
  models?: string;
}

/** What is known of a run. It is filled in as the work goes on. */
export interface Outcome {
  setup: Setup;
  findings?: Finding[];
  feeds?: Feeds[];
  /** The place of the image that `feeds` were made from. */
  measured?: number;
  /** What the user might not expect of the inputs. */
  notes?: string[];
  results?: Results;
  /** The milliseconds of each op, by id. */
  times?: Map<number, number>;
  failure?: Failure;
  stopped?: boolean;
}

type Work<T> = (engine: Remote<Engine>, report: (progress: Progress) => void) => Promise<T>;

export const maxRanks = 16;

export function usesOCR(task: Goal | undefined): boolean {
  return task === "ocr" || task === "parse";
}

/** Whether the chosen source has its files. */
export function isReady({ images, arrays }: Setup): boolean {
  return (images ?? arrays)?.length !== 0;
}

export function sameSetup(a: Setup, b: Setup): boolean {
  return (Object.keys({ ...a, ...b }) as (keyof Setup)[]).every((key) => a[key] === b[key]);
}

async function readLabels({ labels }: Setup): Promise<string[] | undefined> {
  return labels && (await readText(labels)).replace(/\n$/, "").split("\n");
}

/** Typed sizes do not change the ops as they are written, which may then run at any size. */
function runnable({ recipe, depth }: Stage): Recipe {
  return depth > 0 ? recipe : { ...recipe, shapes: {} };
}

function use<T>({ stage, det, rec, layout, table }: Setup, label: string, work: Work<T>): Promise<T> {
  return runner.use(
    { label, projects: [stage, det, rec, layout, table].flatMap((used) => used?.recipe.project ?? []) },
    work,
  );
}

const isArchive = ({ name }: File) => /\.npz$/i.test(name);

/** Returns the files of each rank: its own .npz or the only one, and every .npy. */
function filesByRank(files: File[], ranks: number): File[][] {
  const [archives, singles] = [files.filter(isArchive), files.filter((file) => !isArchive(file))];
  if (archives.length > 1 && archives.length !== ranks) {
    const wanted = ranks > 1 ? ` for ${ranks} ranks: give one for each rank, or one for all` : ": give one";
    throw new Error(`There are ${count(archives.length, ".npz file")}${wanted}.`);
  }
  return Array.from({ length: ranks }, (_, rank) => [archives[rank] ?? archives[0] ?? [], singles].flat());
}

async function prepareFeeds(setup: Setup): Promise<Pick<Outcome, "feeds" | "notes">> {
  const { stage, ranks, arrays, typed } = setup;
  const files = arrays && filesByRank(arrays, ranks);
  const prepared = await use(setup, "Preparing the inputs", (engine) =>
    Promise.all(
      Array.from({ length: ranks }, (_, rank) =>
        files
          ? engine.readFeeds(stage.inputs, files[rank] as File[])
          : engine.makeFeeds(stage.inputs, typed && (typed[rank] ?? new Map())),
      ),
    ),
  );
  const isCommon = (note: string) => prepared.every(({ notes }) => notes.includes(note));
  const notes = prepared.flatMap(({ notes }, rank) =>
    notes.map((note) => (isCommon(note) ? note : `On rank ${rank}, ${note}`)),
  );
  return { feeds: prepared.map(({ feeds }) => feeds), notes: [...new Set(notes)] };
}

async function predict(setup: Setup, images: File[], onFinding: (finding: Finding) => void) {
  const { stage, task, ranks } = setup;
  const [, , height = -1, width = -1] = stage.recipe.shapes[stage.inputs.find(isImage)?.name ?? ""] ?? [];
  const options = {
    ...(task !== "auto" && { task: task as Task }),
    ...(width > 0 && height > 0 && { width, height }),
    labels: await readLabels(setup),
  };
  const label = `Running on ${images.length > 1 ? count(images.length, "image") : images[0]?.name}`;
  const feeds = await use(setup, label, (engine) => engine.predict(runnable(stage), images, options, proxy(onFinding)));
  return feeds && new Array<Feeds>(ranks).fill(feeds);
}

async function read(setup: Setup, onFinding: (finding: Finding) => void): Promise<void> {
  const { task, det, rec, layout, table, images = [] } = setup;
  const models = {
    det: runnable(det as Stage),
    rec: runnable(rec as Stage),
    dictionary: await readLabels(setup),
    structure: task === "parse" ? { layout: layout && runnable(layout), table: table && runnable(table) } : undefined,
  };
  await use(setup, "Detecting text", (engine, report) => {
    const onLine = (done: number, lines: number) =>
      report({ label: `Read ${done} of ${lines} lines`, share: done / lines });
    return engine.read(models, images, proxy(onFinding), proxy(onLine));
  });
}

/** The inputs that a project runs on, and its last run. */
export class RunState {
  /** Unset until the user chooses. */
  readonly source = signal<Source | undefined>(undefined);
  readonly task = signal<Goal | undefined>(undefined);
  /** The other models that the user chose for OCR. Null is the choice of none. */
  readonly partners = signal<Partial<Record<Part, Project | null>>>({});
  /** The place of the image whose answer is shown. */
  readonly place = signal(0);
  readonly arrays;
  readonly images;
  readonly labels;
  readonly typed;
  readonly ranks;
  readonly showsTimes = signal(true);
  readonly outcome = signal<Outcome | undefined>(undefined);
  #requests = 0;
  #fetching?: Promise<unknown>;

  constructor({ typed = [], arrays = [], images = [], labels }: Inputs) {
    this.arrays = signal(arrays);
    this.images = signal(images);
    this.labels = signal(labels);
    this.typed = signal(typed.map((texts) => new Map(Object.entries(texts))));
    this.ranks = signal(Math.min(Math.max(typed.length, arrays.filter(isArchive).length, 2), maxRanks));
  }

  get typedRecords(): Record<string, string>[] {
    return this.typed.value.map((texts) => Object.fromEntries(texts));
  }

  /** A detector or a recognizer that has its partner does OCR, unless the user says otherwise. */
  taskFor(pipeline: Pipeline | undefined): Goal {
    const task = this.task.value ?? (pipeline?.det.run === this || pipeline?.rec.run === this ? "ocr" : "auto");
    return usesOCR(task) && !pipeline ? "auto" : task;
  }

  setupFor(stage: Stage, pipeline: Pipeline | undefined): Setup {
    const [source, task] = [this.#sourceFor(stage), this.taskFor(pipeline)];
    const setup = { stage, source, ranks: hasCollectives(stage) ? this.ranks.value : 1 };
    if (source !== "image") {
      const given = { typed: { typed: this.typed.value }, arrays: { arrays: this.arrays.value }, random: {} };
      return { ...setup, ...given[source] };
    }
    if (!usesOCR(task) || !pipeline) {
      return { ...setup, task, images: this.images.value, labels: this.labels.value };
    }
    const used = Object.entries(task === "parse" ? pipeline : { det: pipeline.det, rec: pipeline.rec });
    const stages = Object.fromEntries(used.map(([part, { runnable }]) => [part, runnable.value]));
    const models = new Intl.ListFormat("en-GB").format(used.map(([, { name }]) => name));
    return { ...setup, ...stages, models, task, images: this.images.value, labels: pipeline.rec.run.labels.value };
  }

  type(rank: number, input: string, text: string): void {
    const typed = this.typed.peek();
    const ranks = Array.from({ length: Math.max(typed.length, rank + 1) }, (_, i) => new Map(typed[i]));
    ranks[rank]?.set(input, text);
    this.typed.value = ranks;
  }

  /** Runs a stage, and shows each part of the outcome as soon as it is there. */
  start(setup: Setup): Promise<void> {
    this.place.value = 0;
    return this.#report({ setup }, async (note) => {
      let findings: Finding[] = [];
      const onFinding = (finding: Finding) => {
        findings = [...findings, finding];
        note({ findings });
      };
      if (usesOCR(setup.task)) {
        await read(setup, onFinding);
        return undefined;
      }
      if (!setup.images) {
        return prepareFeeds(setup);
      }
      const feeds = await predict(setup, setup.images, onFinding);
      return { feeds, measured: findings.findIndex(({ seen }) => seen) };
    });
  }

  /** Gets the tensors and times of another of a run's images. */
  measure({ setup, findings }: Outcome, measured: number): Promise<void> {
    const images = setup.images?.slice(measured, measured + 1) ?? [];
    return this.#report({ setup, findings }, async () => ({ feeds: await predict(setup, images, () => {}), measured }));
  }

  /** Returns what a value held. Unless the run kept it, that takes another run on the same inputs. */
  async fetch({ setup, feeds = [], results }: Outcome, label: string): Promise<Result> {
    const again: Work<Result> = (engine) =>
      engine.fetch(runnable(setup.stage), feeds, hasCollectives(setup.stage), label);
    return results?.drawn?.get(label) ?? this.#latestOnly(setup, label, again);
  }

  /** Runs again on the same inputs, and records a value inside a region. */
  watch({ setup, feeds = [] }: Outcome, label: string): Promise<History> {
    return this.#latestOnly(setup, label, (engine) => engine.watch(runnable(setup.stage), feeds[0] ?? {}, label));
  }

  #sourceFor(stage: Stage): Source {
    const offered: [Source, unknown][] = [
      ["typed", this.typed.value.length],
      ["image", this.images.value.length && stage.inputs.some(isImage)],
      ["arrays", this.arrays.value.length],
      ["image", stage.inputs.some(isImage)],
    ];
    return this.source.value ?? offered.find(([, fits]) => fits)?.[0] ?? "random";
  }

  /** Starts an outcome. If `prepare` gives feeds, the program is run and timed on them. */
  async #report(
    outcome: Outcome,
    prepare: (note: (part: Partial<Outcome>) => void) => Promise<Partial<Outcome> | undefined>,
  ): Promise<void> {
    runner.stop();
    this.outcome.value = outcome;
    const note = (part: Partial<Outcome> | undefined) => {
      if (this.outcome.peek() === outcome) {
        outcome = { ...outcome, ...part };
        this.outcome.value = outcome;
      }
    };
    const { setup } = outcome;
    const [recipe, onRanks] = [runnable(setup.stage), hasCollectives(setup.stage)];
    try {
      const prepared = await prepare(note);
      note(prepared);
      const feeds = prepared?.feeds;
      if (feeds) {
        const label = onRanks ? `Running on ${feeds.length} ranks` : "Running";
        const randomOps = randomOpsOf(setup.stage);
        note({ results: await use(setup, label, (engine) => engine.run(recipe, feeds, onRanks, randomOps)) });
      }
      if (feeds && !onRanks) {
        note({ times: await use(setup, "Timing each op", (engine) => engine.profile(recipe, feeds[0] ?? {})) });
      }
    } catch (error) {
      note(error instanceof Stopped ? { stopped: true } : { failure: error as Failure });
    }
  }

  /** Of the requests that wait for the one before, only the last runs. */
  async #latestOnly<T>(setup: Setup, label: string, work: Work<T>): Promise<T> {
    const request = ++this.#requests;
    await this.#fetching?.catch(() => {});
    if (request !== this.#requests) {
      throw new Stopped();
    }
    const fetching = use(setup, `Computing ${label}`, work);
    this.#fetching = fetching;
    return fetching;
  }
}
