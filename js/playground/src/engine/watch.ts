// A value inside a region cannot be fetched: it may be computed many times, or never. A custom op looks on in its place.
import type { Model, Op, Pir } from "paddle-pir";
import { flatten } from "../program/ops.ts";
import { type Summarized, summarize } from "../tensor/summary.ts";
import { runAlone, using } from "./execute.ts";
import type { Feeds } from "./feeds.ts";

/** What a value held, each time that a run computed it. */
export interface History {
  /** The first of them. */
  tensors: Summarized[];
  times: number;
}

const maxKept = 1000;
const maxKeptBytes = 64 << 20;

/** Returns the line of the printed program that comes right after a value of a region has been given. */
function lineAfter(ops: Op[], label: string): number {
  for (const region of flatten(ops).flatMap((op) => op.regions)) {
    const place = region.ops.findIndex((op) => op.results.some((result) => result.label === label));
    const next = region.ops[place + 1];
    if (next && (place >= 0 || region.args.some((arg) => arg.label === label))) {
      return next.line;
    }
  }
  throw new Error(`no region has a value ${label}`);
}

/** Runs a model, and returns the history of a value in one of its regions. */
export function watch(pir: Pir, model: Model, feeds: Feeds, label: string): History {
  const history: History = { tensors: [], times: 0 };
  let bytes = 0;
  pir.define({
    name: "watch",
    inputs: ["X"],
    outputs: ["Out"],
    kernel({ X }) {
      if (history.times++ < maxKept && bytes < maxKeptBytes) {
        history.tensors.push(summarize(X));
        bytes += X.data.byteLength;
      }
      return { Out: X };
    },
  });
  const { text, ops } = using(model.edit(model.print()), (printed) => printed.program());
  const lines = text.split("\n").toSpliced(lineAfter(ops, label) - 1, 0, `"py_op.watch"(${label})`);
  using(model.edit(lines.join("\n")), (watched) => runAlone(watched, feeds));
  return history;
}
