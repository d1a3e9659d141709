import type { Op } from "paddle-pir";
import { plainName } from "./ops.ts";

/** The kinds of op that the graph tells apart by colour. The first pattern that fits a name decides. */
const patterns = {
  port: /^(data|feed|fetch|shadow_output)$/,
  collective: /^(c_|all_|partial_|push_|send_v2|recv_v2|p_send|p_recv|barrier$|broadcast$|reduce$|reduce_scatter$)/,
  layer: /conv|matmul|^(mul|fc|bmm|rnn|gru|lstm|addmm|einsum)$|attention|embedding|lookup_table/,
  norm: /_norm$/,
  activation: /elu6?$|sigmoid|swish|silu|softmax|softplus|^(tanh|mish)$/,
  reduce: /pool|^reduce_|^arg_?m|^(sum|mean|max|min|amax|amin|prod|all|any|logsumexp|topk|cumsum)$/,
  shape: /shape|squeeze|transpose|flatten|slice|concat|split|stack|expand|gather|^(tile|cast|combine|assign|yield)$/,
};

export type Family = keyof typeof patterns | "control" | "custom" | "math";

export function familyOf(op: Op): Family {
  if (op.regions.length > 0) {
    return "control";
  }
  if (/^(py_op|custom_op)\./.test(op.name)) {
    return "custom";
  }
  const name = plainName(op.name);
  const families = Object.keys(patterns) as (keyof typeof patterns)[];
  return families.find((family) => patterns[family].test(name)) ?? "math";
}
