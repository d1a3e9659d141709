import { Resident } from "./guest.js";
import type { Feeds, RunOptions, SessionOptions } from "./session.js";
import type { Port, Tensor, TensorLike } from "./tensor.js";

/** What {@link Model.distribute} takes. */
export interface ClusterOptions extends SessionOptions {
  /** From 1 to 64. */
  ranks: number;
  /** The ranks of each ring_id. A ring that is left out has them all. */
  rings?: Record<number, number[]>;
  /** Without any, push ops have no effect. */
  tables?: Table[];
}

/** Where push_dense or push_sparse_v2 sends its gradients. */
export interface Table {
  /** The ops' table_id: 1 or more, as in Paddle. */
  id: number;
  /** "sgd" unless it is given. */
  optimizer?: "sgd" | "adam";
  learningRate: number;
  /** The float32 parameters at the start. Before each run, the model's parameters of these names take the table's values. */
  values: Record<string, TensorLike>;
  /** For push_sparse_v2. There is then one value, a matrix with a row for each id. */
  sparse?: boolean;
}

/** A model on several ranks, which take turns on this thread. Only the tables last from one run to the next. */
export class Cluster extends Resident {
  readonly inputs: readonly Port[] = this.call("clusterInputs");
  readonly outputs: readonly Port[] = this.call("clusterOutputs");

  /** Takes feeds for each rank, and returns the outputs of each, once every push has been applied. */
  run(inputs: Feeds[], options?: RunOptions): Tensor[][] {
    return this.call("runCluster", inputs, options);
  }

  /** Returns a table's parameters. */
  pull(table: number): Record<string, Tensor> {
    return this.call("pull", table);
  }
}
