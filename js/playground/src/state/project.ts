import { batch, computed, signal } from "@preact/signals";
import type { Op } from "paddle-pir";
import { compiler, type Failure, runner, Stopped } from "../engine/client.ts";
import { legacyDepth, nameOfStep, type Recipe, rulesStep, type Stage, sameRecipe } from "../engine/recipe.ts";
import { misspelling, unknownAttributes } from "../program/attributes.ts";
import { counterparts } from "../program/counterpart.ts";
import { ProgramIndex, valuesOf } from "../program/ops.ts";
import { type Inputs, RunState } from "./run.ts";

/** What a project starts from. */
export interface Seed extends Partial<Omit<Recipe, "project">>, Inputs {
  name: string;
  /** Whether the files are those of `pir view`. */
  served?: boolean;
  edited?: boolean;
  /** The unknown attributes that the program came with. */
  inherited?: string[];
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
  /** The text is sound, but does not take the typed sizes. */
  ofSizes?: boolean;
}

const typingPauseMs = 150;
const indexes = new WeakMap<Stage, ProgramIndex>();
let ids = 0;

export function indexOf(stage: Stage): ProgramIndex {
  const index = indexes.get(stage) ?? new ProgramIndex(stage.ops);
  indexes.set(stage, index);
  return index;
}

/** Returns the selection of the same op or value in a program that has changed. */
function carry(selection: Selection, before: Stage, after: Stage): Selection | undefined {
  const op = counterparts(before, after).get(selection.op);
  const labelsOf = (op?: Op) => (op ? valuesOf(op).map(({ label }) => label) : []);
  const value = labelsOf(op)[labelsOf(indexOf(before).ops[selection.op]).indexOf(selection.value ?? "")];
  // The user is typing, so the editor must not scroll to it.
  return op && { depth: after.depth, op: op.id, value, from: "text" };
}

/** An open model, with what the user has done to it. */
export class Project {
  readonly id = ++ids;
  name: string;
  readonly recipe;
  /** Files that cannot be loaded until the text has been mended. */
  readonly waiting = signal<Recipe["files"]>(undefined);
  /** Whether closing it would lose something that the user did. */
  readonly edited;
  served: boolean;
  inherited: string[] | undefined;
  /** The place that an editor goes to: in the source at the depth 0, and else in that step's rules. */
  readonly jump = signal<{ depth: number; line: number; column?: number } | undefined>(undefined);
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

  /** A seed's files are left to {@link load}. */
  constructor({ name, text, shapes = {}, passes = [], served = false, edited = false, inherited, ...inputs }: Seed) {
    this.name = name;
    this.recipe = signal<Recipe>({ project: this.id, text, shapes, passes });
    this.edited = signal(edited);
    this.served = served;
    this.inherited = inherited;
    this.run = new RunState(inputs);
    this.depth.value = passes.length;
  }

  /** The source as the editor has it. */
  get text(): string {
    return this.recipe.value.text ?? this.stageAt(0)?.text ?? "";
  }

  /** Takes the model and its weights from files. If they cannot be loaded, it throws and nothing changes. */
  async load(files: Recipe["files"]): Promise<void> {
    const project = ++ids;
    try {
      await compiler.use({ label: `Reading ${this.name}` }, (engine) =>
        engine.open({ project, files, shapes: {}, passes: [] }),
      );
    } catch (error) {
      compiler.forget(project);
      throw error;
    }
    this.release();
    this.recipe.value = { ...this.recipe.peek(), project, files };
    this.waiting.value = undefined;
  }

  /** Stops its run, and frees its models. They are made again if they are needed. */
  release(): void {
    compiler.forget(this.recipe.peek().project);
    runner.forget(this.recipe.peek().project);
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
    this.#type({ text });
  }

  editRules(depth: number, text: string): void {
    this.#type({ passes: this.recipe.peek().passes.with(depth - 1, rulesStep(text)) });
  }

  /** Fixes the size of an input, or with no shape frees it. */
  resize(input: string, shape: number[] | undefined): void {
    const others = Object.entries(this.recipe.peek().shapes).filter(([name]) => name !== input);
    const shapes = Object.fromEntries(shape ? [...others, [input, shape]] : others);
    this.#change({ shapes });
    void this.refresh();
  }

  /** Replaces the passes, and shows the stage at `depth`. */
  setPasses(passes: string[], depth: number): void {
    this.#change({ passes });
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

  #type(part: Partial<Recipe>): void {
    this.#change(part);
    clearTimeout(this.#typing);
    this.#typing = setTimeout(() => this.refresh(), typingPauseMs);
  }

  #change(part: Partial<Recipe>): void {
    batch(() => {
      this.recipe.value = { ...this.recipe.peek(), ...part };
      this.jump.value = undefined;
      this.edited.value = true;
    });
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
      const isRefused = depth === 0 && this.obstacle.peek()?.depth === 0;
      if (!isRefused && this.stages.peek().some((stage) => stage.constraints && sameRecipe(stage.recipe, recipe))) {
        continue;
      }
      const { stages, failure, ofSizes } = await this.#make(recipe, whole.passes.length);
      if (whole !== this.recipe.peek()) {
        return;
      }
      if (stages) {
        this.#replace(depth, stages);
      }
      if (failure) {
        this.#keep(depth === 0 ? Infinity : depth - 1, { ...failure, message: failure.message, depth, ofSizes });
        return;
      }
    }
    this.#keep(whole.passes.length, undefined);
  }

  /** If only the typed sizes are at fault, the stages come without them, so that there are fields to mend them in. */
  async #make(recipe: Recipe, passes: number): Promise<{ stages?: Stage[]; failure?: Failure; ofSizes?: boolean }> {
    const depth = recipe.passes.length;
    const progress =
      depth === 0
        ? { label: `Reading ${this.name}` }
        : {
            label: `Applying ${nameOfStep(recipe.passes.at(-1) as string)}`,
            share: passes > 1 ? (depth - 1) / passes : undefined,
          };
    try {
      const stages = await compiler.use(progress, (engine) => engine.stages(recipe, this.stages.peek().length === 0));
      const failure = depth === 0 ? this.#check(stages.at(-1) as Stage) : undefined;
      return { stages: failure && this.stages.peek().length > 0 ? undefined : stages, failure };
    } catch (error) {
      if (depth > 0 || Object.keys(recipe.shapes).length === 0 || error instanceof Stopped) {
        return { failure: error as Failure };
      }
      const unsized = await this.#make({ ...recipe, shapes: {} }, passes);
      return unsized.failure ? unsized : { ...unsized, failure: error as Failure, ofSizes: true };
    }
  }

  #check(source: Stage): Failure | undefined {
    this.inherited ??= [...new Set(unknownAttributes(source).map(({ key }) => key))];
    return source.recipe.text === undefined ? undefined : misspelling(source, this.inherited);
  }

  /** Later stages stay until they are replaced, so that the view does not jump back with every edit. */
  #replace(depth: number, made: Stage[]): void {
    const [before, selection] = [this.stageAt(depth), this.selection.peek()];
    const others = this.stages.peek().filter((stage) => Math.max(stage.depth, 0) !== depth);
    batch(() => {
      this.stages.value = [...others, ...made].sort((a, b) => a.depth - b.depth);
      if (before && selection?.depth === depth) {
        this.selection.value = carry(selection, before, made.at(-1) as Stage);
      }
    });
  }

  #keep(deepest: number, obstacle: Obstacle | undefined): void {
    batch(() => {
      this.stages.value = this.stages.peek().filter(({ depth }) => depth <= deepest);
      this.obstacle.value = obstacle;
    });
  }
}
