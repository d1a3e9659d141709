import { Cluster, type ClusterOptions } from "./cluster.js";
import { Resident } from "./guest.js";
import type { Program } from "./program.js";
import { Session, type SessionOptions } from "./session.js";
import type { Port, Tensor } from "./tensor.js";
import { Predictor, type VisionOptions } from "./vision.js";

/** A summary of a model. */
export interface ModelInfo {
  /** How the model was saved, as in "PIR JSON version 3". */
  format: string;
  inputs: Port[];
  outputs: Port[];
  /** How many elements the weights have. */
  parameters: number;
  /** How often each op occurs. */
  ops: Record<string, number>;
  /** The ops that cannot run, each with its reason. */
  unsupported: Record<string, string>;
  /** The arithmetic of one run, once every input's shape is known. */
  flops?: number;
}

/** Something that a model needs of its inputs' sizes. */
export interface Constraint {
  /** In Python, as in "x_2 % 32 == 0". */
  condition: string;
  /** As in "x_2 is a multiple of 32". */
  words: string;
}

/** The dimensions of a model's values as expressions of its inputs' sizes, each in Python, as in "(x_3 + 3) // 8". */
export interface Shapes {
  /** In the order of {@link ModelInfo.inputs}. Each dimension is a number or a symbol. */
  inputs: string[][];
  outputs: string[][];
  /** Those of every tensor, by its label in {@link Model.program}. */
  values: Record<string, string[]>;
  /** They all hold for any sizes that the model can take. */
  constraints: Constraint[];
  /** The conditions under which the ranks are right, if an op such as squeeze leaves them open. */
  assumed: Constraint[];
  /** The symbols for sizes that only a run can tell, each with the op that it comes from. */
  runTime: Record<string, string>;
  /** The ops without a rule for their dimensions, which may need more than the constraints say. */
  unruled: string[];
  flops?: string;
}

/** What {@link Model.gradient} takes. */
export interface GradientOptions {
  /** The inputs and parameters whose gradients are wanted, in place of all the float inputs. */
  of?: string[];
  /** Puts the model's own outputs in front of the gradients. */
  keepOutputs?: boolean;
  /** Differentiates through the values that the model marks with stop_gradient. */
  ignoreStopGradient?: boolean;
}

/** A program and its weights. */
export class Model extends Resident {
  /** Returns its format, inputs, outputs and ops. */
  info(): ModelInfo {
    return this.call("info");
  }

  /** Returns the text form. */
  print(): string {
    return this.call("print");
  }

  /** Returns the program as data. */
  program(): Program {
    return this.call("program");
  }

  /** Returns the ops of a legacy file as they were saved, before translation, or nothing for any other model. */
  legacy(): Program | undefined {
    return this.call("legacy") ?? undefined;
  }

  /** Returns a copy of the weight that an {@link Op.parameter} names. */
  weight(name: string): Tensor {
    return this.call("weight", name);
  }

  /** Returns a copy, which shares the weights. */
  clone(): Model {
    return this.make(Model, "clone");
  }

  /** Returns a new model from the text form, with this one's weights and .yml file. */
  edit(text: string): Model {
    return this.make(Model, "edit", text);
  }

  /** Fixes the shapes of inputs, infers every type again, and returns the outputs. Sessions then refuse other sizes. */
  infer(shapes: Record<string, number[]>): Port[] {
    return this.call("infer", shapes);
  }

  /** Returns every value's dimensions as formulas. Inputs may be given other sizes or names, as in `{ x: ["N", 3, "H", "W"] }`. */
  shapes(named: Record<string, (string | number)[]> = {}): Shapes {
    const texts = Object.entries(named).map(([name, dims]) => [name, dims.map(String)]);
    return this.call("shapes", Object.fromEntries(texts));
  }

  /**
   * Rewrites the program with rules in the text form, and returns how often each applied.
   * After an error, whose `line` counts in the rules, the program is as it was.
   */
  applyRules(rules: string): Record<string, number> {
    return this.call("applyRules", rules);
  }

  /** Rewrites the program with passes, in order. After an error it is as it was. */
  apply(...passes: string[]): void {
    this.call("apply", passes);
  }

  /** Returns the backward model. It also takes `cotangent.N` for each float output N, and gives `NAME@GRAD`. */
  gradient(options?: GradientOptions): Model {
    return this.make(Model, "gradient", options);
  }

  /** Returns the files of the model, by name, in the format that `name` ends in: .json, .pdmodel or .pir. */
  convert(name: string): Record<string, Uint8Array> {
    return this.call("convert", name);
  }

  /** Returns a session, which does not see later changes to the model. */
  compile(options?: SessionOptions): Session {
    return this.make(Session, "compile", options);
  }

  /** Returns a cluster, on which collectives and push ops work. It does not see later changes to the model. */
  distribute(options: ClusterOptions): Cluster {
    return this.make(Cluster, "distribute", options);
  }

  /** Compiles the model for images, as its .yml file and the options say. It needs an instance with `vision`. */
  predictor(options?: VisionOptions): Predictor {
    return this.make(Predictor, "predictor", options);
  }
}
