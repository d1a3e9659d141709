import assert from "node:assert/strict";
import { test } from "node:test";
import { pir, vector } from "./setup.mjs";

const using = (op) =>
  pir.parse(`%x = "data"() {name:"x",shape:[-1],dtype:float32}
    %y = ${op}
    %out = "fetch"(%y) {name:"y",col:0}`);

const map = (tensor, f) => ({ shape: tensor.shape, data: tensor.data.map(f) });
const unary = { inputs: ["X"], outputs: ["Out"] };

test("a py_op runs, and has gradients to the second order", () => {
  const attrs = ["float gain"];
  pir.define(
    { name: "cube", ...unary, attrs, kernel: ({ X }, { gain }) => ({ Out: map(X, (x) => gain * x ** 3) }) },
    {
      name: "cube_grad",
      inputs: ["X", "Out@GRAD"],
      outputs: ["X@GRAD"],
      attrs,
      kernel: ({ X, "Out@GRAD": dy }, { gain }) => ({ "X@GRAD": map(X, (x, i) => gain * 3 * x * x * dy.data[i]) }),
    },
    {
      name: "cube_grad_grad",
      inputs: ["X", "Out@GRAD", "X@GRAD@GRAD"],
      outputs: ["X@GRAD@NEW"],
      attrs,
      kernel: ({ X, "Out@GRAD": dy, "X@GRAD@GRAD": ddx }, { gain }) => ({
        "X@GRAD@NEW": map(X, (x, i) => gain * 6 * x * dy.data[i] * ddx.data[i]),
      }),
    },
  );
  assert.ok(pir.registry().some(({ name }) => name === "py_op.cube"));
  const model = using('"py_op.cube"(%x) {gain:2}');
  const feeds = { x: vector(1, 3), "cotangent.0": vector(1, 1), "cotangent2.0": vector(1, 1) };
  const run = (of) => of.compile().run(Object.fromEntries(of.info().inputs.map(({ name }) => [name, feeds[name]])));
  assert.deepEqual(run(model), [vector(2, 54)]);
  assert.deepEqual(run(model.gradient()), [vector(6, 54)]);
  assert.deepEqual(run(model.gradient().gradient({ of: ["x"] })), [vector(12, 36)]);
});

test("vectors, absent inputs and inference reach the functions", () => {
  pir.define({
    name: "count",
    dialect: "custom_op",
    inputs: ["Items@VECTOR", "Extra@OPTIONAL"],
    outputs: ["Out"],
    attrs: ["int[] more"],
    infer: ({ Items }, { more }) => ({ Out: { dtype: Items[0].dtype, shape: [2 + more.length] } }),
    kernel: ({ Items, Extra }, { more }) => ({ Out: vector(Items.length, Extra === undefined, ...more) }),
  });
  const model = using(
    '"builtin.combine"(%x, %x)\n%z = "custom_op.count"(%y) {more:[7]}\n%w = "fetch"(%z) {name:"z",col:1}',
  );
  const edited = model.edit(model.program().text.replace(/\n.*name:"y".*/, ""));
  assert.deepEqual(edited.info().outputs[0].shape, [3]);
  assert.deepEqual(edited.compile().run({ x: vector(5) }), [vector(2, 1, 7)]);
});

test("a kernel's fault is an Error that names the op, and the session goes on", () => {
  let kernel;
  pir.define({ name: "moody", ...unary, kernel: (inputs) => kernel(inputs) });
  const session = using('"py_op.moody"(%x)').compile();
  const faults = [
    [() => assert.fail("no luck"), /no luck/],
    [() => JSON.parse("{"), /JSON/],
    [() => ({ Out: vector(1, 2) }), /float32\[2\], want float32\[1\]/],
    [() => ({ Out: { shape: [1], data: Int32Array.of(1) } }), /int32\[1\], want float32/],
    [() => ({ Out: [1] }), /a typed array/],
    [() => 7, /want an object/],
    [async ({ X }) => ({ Out: X }), /gives no Out/],
  ];
  for (const [faulty, cause] of faults) {
    kernel = faulty;
    const fits = (error) => error.message.includes("py_op.moody") && cause.test(error.message) && error.line === 2;
    assert.throws(() => session.run({ x: vector(1) }), fits);
  }
  const inner = using('"relu"(%x)').compile();
  kernel = ({ X }) => ({ Out: inner.run({ x: X })[0] });
  assert.deepEqual(session.run({ x: vector(-1, 2) }), [vector(0, 2)]);
});

test("a bad declaration is refused, and changes nothing", () => {
  const kernel = ({ X }) => ({ Out: X });
  const before = pir.registry().length;
  assert.throws(() => pir.define({ name: "lazy", ...unary }), /lazy: it has no kernel/);
  assert.throws(() => pir.define({ name: "two", inputs: ["X"], outputs: ["A", "B"], kernel }), /two: the type of A/);
  assert.throws(() => pir.define({ name: "odd", dialect: "pd_op", ...unary, kernel }), /want py_op or custom_op/);
  assert.equal(pir.registry().length, before);
});
