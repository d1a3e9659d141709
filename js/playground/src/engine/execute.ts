// Runs a model: alone or on several ranks, and against the clock.
import type { Model, Op, SessionOptions, Table, Tensor, Timing } from "paddle-pir";
import { flatten, plainName, untyped } from "../program/ops.ts";
import { sizeOf, tensorOf } from "../tensor/elements.ts";
import { type Summarized, summarize } from "../tensor/summary.ts";
import type { Feeds } from "./feeds.ts";

/** A result, as each rank has it. */
export interface Result {
  name: string;
  tensors: Summarized[];
}

export interface Results {
  outputs: Result[];
  /** The entries of the parameter tables after the run. */
  tables: Result[];
  /** The values that depend on random numbers, by label, with their contents where those could be kept. */
  drawn?: Map<string, Result | undefined>;
}

/** The rate at which a table takes the gradients that are pushed to it. */
export const learningRate = 0.1;

/** An op's time is its median over as many runs as these allow. */
const [maxProfileRuns, maxProfileMs] = [9, 700];

export function using<T extends { dispose(): void }, R>(resource: T, use: (resource: T) => R): R {
  try {
    return use(resource);
  } finally {
    resource.dispose();
  }
}

/** Gives each push_dense a table of zeros, with an entry for each gradient that it names. */
function tablesOf(ops: Op[]): Table[] {
  const values = ops.flatMap(({ results }) => results);
  const tables = new Map<number, Table>();
  for (const { attrs } of ops.filter(({ name }) => plainName(name) === "push_dense")) {
    const id = Number(untyped(attrs.table_id ?? ""));
    const table = tables.get(id) ?? { id, learningRate, values: {} };
    for (const [, gradient = ""] of attrs.input_names?.matchAll(/"([^"]*)"/g) ?? []) {
      const { dtype = "float32", shape = [] } = values.find(({ name }) => name === gradient) ?? {};
      table.values[gradient.replace(/@GRAD$/, "")] = tensorOf(dtype, shape, new Array(Math.abs(sizeOf(shape))).fill(0));
    }
    tables.set(id, table);
  }
  return [...tables.values()];
}

function byOutput(outputs: readonly { name: string }[], byRank: Tensor[][]): Result[] {
  return outputs.map(({ name }, i) => ({ name, tensors: byRank.map((tensors) => summarize(tensors[i] as Tensor)) }));
}

export function runAlone(model: Model, feeds: Feeds, options?: SessionOptions): Results {
  return using(model.compile(options), (session) => ({
    outputs: byOutput(session.outputs, [session.run(feeds)]),
    tables: [],
  }));
}

export function runOnRanks(model: Model, feeds: Feeds[], options?: SessionOptions): Results {
  const tables = tablesOf(flatten(model.program().ops));
  return using(model.distribute({ ranks: feeds.length, tables, ...options }), (cluster) => ({
    outputs: byOutput(cluster.outputs, cluster.run(feeds)),
    tables: tables.flatMap(({ id }) =>
      Object.entries(cluster.pull(id)).map(([name, entry]) => ({
        name: `table ${id}: ${name}`,
        tensors: [summarize(entry)],
      })),
    ),
  }));
}

function totalsOf(timings: Timing[]): Map<number, number> {
  const totals = new Map<number, number>();
  for (const { op, ms } of timings) {
    totals.set(op, (totals.get(op) ?? 0) + ms);
  }
  return totals;
}

/** Returns the milliseconds of each op, by id. Nothing is fused, so that the ops are those of the graph. */
export function profile(model: Model, feeds: Feeds): Map<number, number> {
  return using(model.compile({ unoptimized: true }), (session) => {
    const end = performance.now() + maxProfileMs;
    const runs: Map<number, number>[] = [];
    do {
      runs.push(totalsOf(session.profile(feeds)));
    } while (runs.length < maxProfileRuns && performance.now() < end);
    const median = (op: number) => runs.map((run) => run.get(op) ?? 0).sort((a, b) => a - b)[(runs.length - 1) >> 1];
    return new Map([...(runs[0]?.keys() ?? [])].map((op) => [op, median(op) as number]));
  });
}
