import assert from "node:assert/strict";
import { test } from "node:test";
import { pir, vector } from "./setup.mjs";

const reduce = `%x = "data"() {name:"x",shape:[-1],dtype:float32}
  %sum = "c_reduce_sum"(%x) {root_id:1}
  %out = "fetch"(%sum) {name:"sum",col:0}`;
const feeds = (...values) => values.map((value) => ({ x: vector(value) }));

test("collectives run on ranks, in rings", () => {
  const outputs = (...values) => values.map((value) => [vector(value)]);
  const model = pir.parse(reduce);
  assert.deepEqual(model.distribute({ ranks: 4 }).run(feeds(1, 2, 3, 4)), outputs(1, 10, 3, 4));
  const reversed = model.distribute({ ranks: 3, rings: { 0: [2, 0, 1] } });
  assert.deepEqual(reversed.run(feeds(1, 2, 3)), outputs(6, 2, 3));
  assert.throws(() => reversed.run(feeds(1)), /feeds for 1 ranks, want 3/);
  assert.throws(() => model.distribute({ ranks: 0 }), { code: "input" });
});

const table = { id: 1, learningRate: 0.5, values: { w: vector(10) } };

test("push_dense trains a table, whose values the next run reads", () => {
  const model = pir.parse(`%x = "data"() {name:"x",shape:[1],dtype:float32}
    %w = "builtin.parameter"() {parameter_name:"w"} -> tensor<1xf32>
    (%g "w@GRAD") = "subtract"(%w, %x)
    %ids = "full"() {shape:[1,1],value:0,dtype:int64}
    %list = "builtin.combine"(%ids)
    "push_dense"(%list) {table_id:1,input_names:["w@GRAD"]}
    %out = "fetch"(%g) {name:"g",col:0}`);
  const cluster = model.distribute({ ranks: 2, tables: [table] });
  assert.deepEqual(cluster.run(feeds(2, 4)), [[vector(8)], [vector(6)]]);
  assert.deepEqual(cluster.pull(1), { w: vector(3) });
  assert.deepEqual(cluster.run(feeds(2, 4)), [[vector(1)], [vector(-1)]]);
  assert.throws(() => cluster.pull(2), /no table 2/);
});

test("ranks that disagree get an error, and the next run works", () => {
  const sometimes = pir.parse(`%x = "data"() {name:"x",shape:[-1],dtype:float32}
    %go = "any"(%x)
    %y = "if"(%go) {
      %sum = "c_allreduce_sum"(%x)
      "cf.yield"(%sum)
    } else {
      "cf.yield"(%x)
    }
    %out = "fetch"(%y) {name:"y",col:0}`);
  for (const tables of [[], [table]]) {
    const cluster = sometimes.distribute({ ranks: 2, tables });
    assert.throws(() => cluster.run([{ x: vector(1) }, { x: vector(1, 2) }]), /disagree on the shape/);
    assert.throws(() => cluster.run(feeds(1, 0)), /rank/);
    assert.deepEqual(cluster.run(feeds(1, 2)), [[vector(3)], [vector(3)]]);
  }
});
