import type { Model, Pir, Program } from "paddle-pir";
import { differentiate, type Recipe, rulesIn, stepsOf } from "./recipe.ts";

/** Changes a copy of a model. */
function derive(model: Model, change: (copy: Model) => void): Model {
  const copy = model.clone();
  try {
    change(copy);
    return copy;
  } catch (error) {
    copy.dispose();
    throw error;
  }
}

/** An edit may have removed an input whose size was typed. */
function fixShapes(model: Model, shapes: Recipe["shapes"]): void {
  const isInput = (name: string) => model.info().inputs.some((input) => input.name === name);
  const fixed = Object.entries(shapes).filter(([name]) => isInput(name));
  if (fixed.length > 0) {
    model.infer(Object.fromEntries(fixed));
  }
}

/** The models of one project: the one in its files, and one after each step of the last recipe. */
export class Workbench {
  /** The ops of a legacy file as they were saved. */
  readonly legacy: Program | undefined;
  /** How often each rule applied, for the models that rules made. */
  readonly applied = new WeakMap<Model, Record<string, number>>();
  readonly #pir: Pir;
  readonly #loaded: Model | undefined;
  readonly #chain: { step: string | undefined; model: Model }[] = [];

  private constructor(pir: Pir, loaded: Model | undefined) {
    this.#pir = pir;
    this.#loaded = loaded;
    this.legacy = loaded?.legacy();
  }

  static async open(pir: Pir, { files }: Recipe): Promise<Workbench> {
    return new Workbench(pir, files && (await pir.load(files)));
  }

  /** Returns the model as it is written, before sizes and passes. */
  written(recipe: Recipe): Model {
    return this.#follow(recipe, 1);
  }

  /** Returns the model at the end of a recipe. It lasts until another recipe is followed. */
  model(recipe: Recipe): Model {
    return this.#follow(recipe, Infinity);
  }

  dispose(): void {
    this.#cut(0);
    this.#loaded?.dispose();
  }

  #follow(recipe: Recipe, length: number): Model {
    const steps = stepsOf(recipe).slice(0, length);
    for (const [i, step] of steps.entries()) {
      if (i >= this.#chain.length || this.#chain[i]?.step !== step) {
        this.#cut(i);
        this.#chain.push({ step, model: this.#next(recipe, step) });
      }
    }
    return this.#chain[steps.length - 1]?.model as Model;
  }

  #next({ text, shapes }: Recipe, step: string | undefined): Model {
    const last = this.#chain.at(-1)?.model;
    if (!last) {
      return text === undefined ? (this.#loaded as Model).clone() : (this.#loaded?.edit(text) ?? this.#pir.parse(text));
    }
    if (this.#chain.length === 1) {
      return derive(last, (copy) => fixShapes(copy, shapes));
    }
    const rules = rulesIn(step);
    if (rules !== undefined) {
      return derive(last, (copy) => this.applied.set(copy, copy.applyRules(rules)));
    }
    return step === differentiate ? last.gradient() : derive(last, (copy) => copy.apply(step as string));
  }

  #cut(length: number): void {
    for (const { model } of this.#chain.splice(length)) {
      model.dispose();
    }
  }
}
