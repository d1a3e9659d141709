import { batch, computed, signal } from "@preact/signals";
import { compiler, type Failure } from "../engine/client.ts";
import { legacyDepth, type Recipe, type Stage, sameRecipe } from "../engine/recipe.ts";
import { ProgramIndex } from "../program/ops.ts";
import { RunState } from "./run.ts";

/** What a project starts from. */
export interface Seed extends Partial<Omit<Recipe, "project">> {
  name: string;
  /** Inputs as text: for each rank, by name. */
  typed?: Record<string, string>[];
  archives?: File[];
}

/** An op, or one of its values. `from` is the view in which it was chosen, and which need not scroll to it. */
export interface Selection {
  depth: number;
  op: number;
  value?: string;
  from: "graph" | "text" | "elsewhere";
}

/** Why there is no stage at a depth. */
export interface Obstacle extends Failure {
  depth: number;
}

const typingPauseMs = 150;
const indexes = new WeakMap<Stage, ProgramIndex>();
let projects = 0;

export function indexOf(stage: Stage): ProgramIndex {
  const index = indexes.get(stage) ?? new ProgramIndex(stage.ops);
  indexes.set(stage, index);
  return index;
}

/** An open model, with what the user has done to it. */
export class Project {
  readonly id = ++projects;
  readonly name: string;
  readonly recipe;
  readonly run: RunState;
  /** The stages that were last made. After an error in the text they are those from before it. */
  readonly stages = signal<Stage[]>([]);
  readonly obstacle = signal<Obstacle | undefined>(undefined);
  readonly depth = signal(0);
  readonly selection = signal<Selection | undefined>(undefined);
  /** The stage at `depth`, or the last before it that could be made. */
  readonly stage = computed(
    () => this.stages.value.findLast(({ depth }) => depth <= this.depth.value) ?? this.stages.value[0],
  );
  /** A legacy program runs as its translation. */
  readonly runnable = computed(() => (this.stage.value?.depth === legacyDepth ? this.stageAt(0) : this.stage.value));
  #typing?: ReturnType<typeof setTimeout>;
  #making?: Promise<void>;

  constructor({ name, files, text, shapes = {}, passes = [], ...inputs }: Seed) {
    this.name = name;
    this.recipe = signal<Recipe>({ project: this.id, files, text, shapes, passes });
    this.run = new RunState(inputs);
    this.depth.value = passes.length;
  }

  stageAt(depth: number): Stage | undefined {
    return this.stages.value.find((stage) => stage.depth === depth);
  }

  show(depth: number): void {
    batch(() => {
      this.depth.value = depth;
      this.selection.value = undefined;
    });
  }

  /** Shows the next stage, or with -1 the one before. */
  step(by: 1 | -1): void {
    const depth = (this.stage.peek()?.depth ?? 0) + by;
    if (this.stageAt(depth)) {
      this.show(depth);
    }
  }

  edit(text: string): void {
    this.recipe.value = { ...this.recipe.peek(), text };
    clearTimeout(this.#typing);
    this.#typing = setTimeout(() => this.refresh(), typingPauseMs);
  }

  /** Fixes the size of an input, or with no shape frees it. */
  resize(input: string, shape: number[] | undefined): void {
    const others = Object.entries(this.recipe.peek().shapes).filter(([name]) => name !== input);
    const shapes = Object.fromEntries(shape ? [...others, [input, shape]] : others);
    this.recipe.value = { ...this.recipe.peek(), shapes };
    void this.refresh();
  }

  /** Replaces the passes, and shows the stage at `depth`. */
  setPasses(passes: string[], depth: number): void {
    this.recipe.value = { ...this.recipe.peek(), passes };
    this.show(depth);
    void this.refresh();
  }

  /** Brings the stages up to the recipe, however often that changes meanwhile. */
  refresh(): Promise<void> {
    this.#making ??= this.#catchUp().finally(() => {
      this.#making = undefined;
    });
    return this.#making;
  }

  async #catchUp(): Promise<void> {
    let followed: Recipe | undefined;
    while (followed !== this.recipe.peek()) {
      followed = this.recipe.peek();
      await this.#follow(followed);
    }
  }

  async #follow(whole: Recipe): Promise<void> {
    for (let depth = 0; depth <= whole.passes.length; depth++) {
      const recipe = { ...whole, passes: whole.passes.slice(0, depth) };
      if (this.stages.peek().some((stage) => sameRecipe(stage.recipe, recipe))) {
        continue;
      }
      const made = await this.#make(recipe, whole.passes.length).catch((error: Failure) => error);
      if (whole !== this.recipe.peek()) {
        return;
      }
      if (!Array.isArray(made)) {
        this.#keep(depth === 0 ? Infinity : depth - 1, { ...made, message: made.message, depth });
        return;
      }
      // Later stages stay until they are replaced, so that the view does not jump back with every edit.
      const others = this.stages.peek().filter((stage) => Math.max(stage.depth, 0) !== depth);
      this.stages.value = [...others, ...made].sort((a, b) => a.depth - b.depth);
    }
    this.#keep(whole.passes.length, undefined);
  }

  #make(recipe: Recipe, passes: number): Promise<Stage[]> {
    const depth = recipe.passes.length;
    const progress =
      depth === 0
        ? { label: `Reading ${this.name}` }
        : { label: `Applying ${recipe.passes.at(-1)}`, share: passes > 1 ? (depth - 1) / passes : undefined };
    return compiler.use(progress, (engine) => engine.stages(recipe));
  }

  #keep(deepest: number, obstacle: Obstacle | undefined): void {
    batch(() => {
      this.stages.value = this.stages.peek().filter(({ depth }) => depth <= deepest);
      this.obstacle.value = obstacle;
    });
  }
}
