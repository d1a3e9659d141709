import type { Answer, Model, Picture, Pir, VisionOptions } from "paddle-pir";
import { customOps } from "../examples/custom-ops.js";
import { type Summarized, summarize } from "../tensor/summary.ts";
import { profile, type Results, runAlone, runOnRanks, using } from "./execute.ts";
import { type Feeds, makeFeeds, pickFeeds } from "./feeds.ts";
import type { Recipe, Stage } from "./recipe.ts";
import { stagesOf } from "./stages.ts";
import { type History, watch } from "./watch.ts";
import { Workbench } from "./workbench.ts";

/** An answer, with the size of the picture to which its coordinates refer. */
export interface Seen extends Answer {
  width: number;
  height: number;
}

async function decode(file: File): Promise<Picture> {
  const bitmap = await createImageBitmap(file).catch(() => {
    throw new Error(`${file.name} is no picture that this browser can read`);
  });
  const canvas = new OffscreenCanvas(bitmap.width, bitmap.height).getContext("2d") as OffscreenCanvasRenderingContext2D;
  canvas.drawImage(bitmap, 0, 0);
  return canvas.getImageData(0, 0, bitmap.width, bitmap.height);
}

/** What the page can ask of a worker. */
export class Engine {
  readonly #pir: Pir;
  readonly #benches = new Map<number, Promise<Workbench>>();

  constructor(pir: Pir) {
    this.#pir = pir;
    pir.define(...customOps);
  }

  async stages(recipe: Recipe): Promise<Stage[]> {
    return stagesOf(await this.#bench(recipe), recipe);
  }

  async weight(recipe: Recipe, name: string): Promise<Summarized> {
    return summarize((await this.#model(recipe)).weight(name));
  }

  /** Returns a model's files, in the format that `name` ends in. */
  async convert(recipe: Recipe, name: string): Promise<File[]> {
    const files = (await this.#model(recipe)).convert(name);
    return Object.entries(files).map(([name, bytes]) => new File([bytes as BlobPart], name));
  }

  /** Returns the inputs of each rank, from what is typed for it. */
  makeFeeds({ inputs }: Pick<Stage, "inputs">, typed: Map<string, string>[]): Feeds[] {
    return typed.map((texts) => makeFeeds(inputs, texts));
  }

  /** Returns the inputs of each rank, from its archive. */
  readFeeds({ inputs }: Pick<Stage, "inputs">, archives: File[]): Promise<Feeds[]> {
    return Promise.all(archives.map(async (file) => pickFeeds(inputs, await this.#pir.readNPZ(file), file.name)));
  }

  async run(recipe: Recipe, feeds: Feeds[], onRanks: boolean, fetch?: string[]): Promise<Results> {
    const model = await this.#model(recipe);
    return onRanks ? runOnRanks(model, feeds, fetch) : runAlone(model, feeds[0] as Feeds, fetch);
  }

  async watch(recipe: Recipe, feeds: Feeds, label: string): Promise<History> {
    return watch(this.#pir, await this.#model(recipe), feeds, label);
  }

  async profile(recipe: Recipe, feeds: Feeds): Promise<Map<number, number>> {
    return profile(await this.#model(recipe), feeds);
  }

  async look(recipe: Recipe, file: File, options: VisionOptions): Promise<{ seen: Seen; feeds: Feeds }> {
    const picture = await decode(file);
    return using((await this.#model(recipe)).predictor(options), (predictor) => ({
      seen: { ...predictor.predict(picture), width: picture.width, height: picture.height },
      feeds: predictor.prepare(picture),
    }));
  }

  async read(
    models: { det: Recipe; rec: Recipe; dictionary?: string[] },
    file: File,
    onProgress: (linesRead: number, lines: number) => void,
  ): Promise<Seen> {
    const [picture, det, rec] = await Promise.all([decode(file), this.#model(models.det), this.#model(models.rec)]);
    const lines = using(this.#pir.ocr({ ...models, det, rec }), (ocr) => ocr.read(picture, { onProgress }));
    return { task: "find-text", lines, width: picture.width, height: picture.height };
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
