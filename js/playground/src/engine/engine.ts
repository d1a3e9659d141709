import type { Model, Picture, Pir, PirError, Port, SessionOptions, Tensor, VisionOptions } from "paddle-pir";
import { customOps } from "../examples/custom-ops.js";
import { type Summarized, summarize } from "../tensor/summary.ts";
import { drawnValues, withOutputs } from "./draws.ts";
import { profile, type Result, type Results, runAlone, runOnRanks, using } from "./execute.ts";
import { arrayFeeds, type Feeds, type Prepared, randomFeeds, typedFeeds } from "./feeds.ts";
import { answerEach, type Finding, pagesAsPNG } from "./images.ts";
import type { Recipe, Stage } from "./recipe.ts";
import { stagesOf } from "./stages.ts";
import { type History, watch } from "./watch.ts";
import { Workbench } from "./workbench.ts";

/** The most memory for a run that keeps the values that depend on random numbers. */
const maxDrawnBytes = 512 << 20;

function execute(model: Model, feeds: Feeds[], onRanks: boolean, options?: SessionOptions): Results {
  return onRanks ? runOnRanks(model, feeds, options) : runAlone(model, feeds[0] as Feeds, options);
}

/** What the page can ask of a worker. */
export class Engine {
  readonly #pir: Pir;
  readonly #benches = new Map<number, Promise<Workbench>>();

  constructor(pir: Pir) {
    this.#pir = pir;
    pir.define(...customOps);
  }

  /** Loads the files of a recipe, or fails with the reason. */
  async open(recipe: Recipe): Promise<void> {
    await this.#bench(recipe);
  }

  async stages(recipe: Recipe, inHaste: boolean): Promise<Stage[]> {
    return stagesOf(await this.#bench(recipe), recipe, inHaste);
  }

  async weight(recipe: Recipe, name: string): Promise<Summarized> {
    return summarize((await this.#model(recipe)).weight(name));
  }

  /** Returns a model's files, in the format that `name` ends in. */
  async convert(recipe: Recipe, name: string): Promise<File[]> {
    const files = (await this.#model(recipe)).convert(name);
    return Object.entries(files).map(([name, bytes]) => new File([bytes as BlobPart], name));
  }

  writeNPZ(tensors: Record<string, Tensor>): Blob {
    return new Blob([this.#pir.writeNPZ(tensors) as BlobPart]);
  }

  /** Returns the inputs of one rank: from what is typed for it, or else at random. */
  makeFeeds(inputs: Port[], typed?: Map<string, string>): Prepared {
    return typed ? typedFeeds(inputs, typed) : randomFeeds(inputs);
  }

  /** Returns the inputs of one rank, from .npz files and from .npy files that are named after inputs. */
  async readFeeds(inputs: Port[], files: File[]): Promise<Prepared> {
    const read = async (file: File): Promise<[string, Tensor][]> =>
      /\.npy$/i.test(file.name)
        ? [[file.name.slice(0, -".npy".length), await this.#pir.readNPY(file)]]
        : Object.entries(await this.#pir.readNPZ(file));
    const named = (file: File) =>
      read(file).catch(({ message }) => Promise.reject(new Error(`${file.name}: ${message}`)));
    const arrays = new Map((await Promise.all(files.map(named))).flat());
    return arrayFeeds(inputs, arrays, files.map(({ name }) => name).join(" + "));
  }

  /** Runs a model. `randomOps` names the ops that draw random numbers, if it has any. */
  async run(recipe: Recipe, feeds: Feeds[], onRanks: boolean, randomOps: Set<string>): Promise<Results> {
    const model = await this.#model(recipe);
    const labels = randomOps.size > 0 ? drawnValues(model.program().ops, randomOps) : new Set<string>();
    if (labels.size === 0) {
      return execute(model, feeds, onRanks);
    }
    const drawn = new Map<string, Result | undefined>(Array.from(labels, (label) => [label, undefined]));
    try {
      const results = using(withOutputs(model, labels), (keeping) =>
        execute(keeping, feeds, onRanks, { memoryBudget: maxDrawnBytes }),
      );
      for (const kept of results.outputs.splice(model.info().outputs.length)) {
        drawn.set(kept.name, kept);
      }
      return { ...results, drawn };
    } catch (error) {
      if ((error as PirError).code === "crashed") {
        throw error;
      }
      // They do not fit, or the run fails: then the error must speak of the user's own lines.
      return { ...execute(model, feeds, onRanks), drawn };
    }
  }

  /** Runs a model as far as one value. */
  async fetch(recipe: Recipe, feeds: Feeds[], onRanks: boolean, label: string): Promise<Result> {
    return execute(await this.#model(recipe), feeds, onRanks, { fetch: [label] }).outputs[0] as Result;
  }

  async watch(recipe: Recipe, feeds: Feeds, label: string): Promise<History> {
    return watch(this.#pir, await this.#model(recipe), feeds, label);
  }

  async profile(recipe: Recipe, feeds: Feeds): Promise<Map<number, number>> {
    return profile(await this.#model(recipe), feeds);
  }

  /** Answers for each image, and returns the model's inputs for the first that had an answer. */
  async predict(
    recipe: Recipe,
    images: File[],
    options: VisionOptions,
    onFinding: (finding: Finding) => unknown,
  ): Promise<Feeds | undefined> {
    const predictor = (await this.#model(recipe)).predictor(options);
    let first: Feeds | undefined;
    const answer = (pixels: Picture) => {
      const answered = predictor.predict(pixels);
      first ??= predictor.prepare(pixels);
      return answered;
    };
    await answerEach(images, answer, onFinding).finally(() => predictor.dispose());
    return first;
  }

  async pagesOf(image: File): Promise<File[]> {
    const file = await this.#pir.openImage(image);
    return pagesAsPNG(file, image.name).finally(() => file.dispose());
  }

  /** Does OCR on each image. With `structure`, even one that has no models in it, it parses them. */
  async read(
    models: { det: Recipe; rec: Recipe; dictionary?: string[]; structure?: { layout?: Recipe; table?: Recipe } },
    images: File[],
    onFinding: (finding: Finding) => unknown,
    onProgress: (linesRead: number, lines: number) => void,
  ): Promise<void> {
    const { dictionary, structure } = models;
    const compiled: { dispose(): void }[] = [];
    const keep = <T extends { dispose(): void }>(resident: T) => {
      compiled.push(resident);
      return resident;
    };
    const predictor = async (recipe?: Recipe) => recipe && keep((await this.#model(recipe)).predictor());
    try {
      const ocr = keep(
        this.#pir.ocr({ det: await this.#model(models.det), rec: await this.#model(models.rec), dictionary }),
      );
      const [layout, table] = [await predictor(structure?.layout), await predictor(structure?.table)];
      const answer = (pixels: Picture) => ({
        task: "find-text" as const,
        ...(structure ? ocr.parse(pixels, { layout, table, onProgress }) : { lines: ocr.read(pixels, { onProgress }) }),
      });
      await answerEach(images, answer, onFinding);
    } finally {
      for (const resident of compiled) {
        resident.dispose();
      }
    }
  }

  /** Frees the models of a project. */
  async forget(project: number): Promise<void> {
    const bench = this.#benches.get(project);
    this.#benches.delete(project);
    (await bench?.catch(() => undefined))?.dispose();
  }

  #bench(recipe: Recipe): Promise<Workbench> {
    const bench = this.#benches.get(recipe.project) ?? Workbench.open(this.#pir, recipe);
    this.#benches.set(recipe.project, bench);
    return bench;
  }

  async #model(recipe: Recipe): Promise<Model> {
    return (await this.#bench(recipe)).model(recipe);
  }
}
