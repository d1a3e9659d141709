import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { graph, pir, recognizer, vector } from "./setup.mjs";

const loop = `# Doubles x for as long as go is true.
%go = "data"() {name:"go",shape:[],dtype:bool}
%x = "data"() {name:"x",shape:[-1],dtype:float32}

%y = "while"(%go, %x) {
^%i: tensor<-1xf32>
  %twice = "scale"(%i) {scale:2.5}
  "cf.yield"(%go, %twice)
}
%out = "fetch"(%y) {name:"y",col:0}`;

const walk = (ops) => ops.flatMap((op) => [op, ...op.regions.flatMap((region) => walk(region.ops))]);

function assertLinesFit({ text, ops }) {
  const lines = text.split("\n");
  walk(ops).forEach((op, id) => {
    assert.equal(op.id, id);
    assert.match(lines[op.line - 1], new RegExp(`"(pd_op.)?${op.name.replace("pd_op.", "")}"`));
  });
}

test("a program is data, with the lines of the text that it came from", () => {
  const program = pir.parse(loop).program();
  assert.equal(program.text, loop);
  assertLinesFit(program);
  const [body] = program.ops[2].regions;
  const type = { type: "tensor<-1xf32>", dtype: "float32", shape: [-1] };
  assert.deepEqual(body.args, [{ label: "%arg_0", name: "i", ...type }]);
  assert.deepEqual(body.ops[0], {
    id: 3,
    name: "pd_op.scale",
    line: 7,
    operands: ["%arg_0"],
    results: [{ label: "%3", name: "twice", ...type }],
    attrs: { scale: "(Double)2.5" },
    regions: [],
  });
  assert.deepEqual(program.ops[0].results[0].shape, []);
});

test("after a change, lines are those of the printed form", () => {
  const model = pir.parse(loop);
  model.infer({ x: [3] });
  assert.equal(model.program().text, model.print());
  assertLinesFit(model.program());
});

test("small constants are spelled out, and any name is only a name", () => {
  const { ops } = pir
    .parse(`(%a "\\"\\\\\\x01é") = "full"() {shape:[],value:0.1,__proto__:"x"}
    %b = "full_int_array"() {value:[1,-1],dtype:int64}
    "x.y"(<<NULL VALUE>>, %b)`)
    .program();
  assert.deepEqual([ops[0].results[0].constant, ops[1].results[0].constant], ["0.1", "[1, -1]"]);
  assert.equal(ops[0].results[0].name, '"\\\x01é');
  assert.ok(Object.hasOwn(ops[0].attrs, "__proto__"));
  assert.deepEqual(ops[2].operands, [null, "%1"]);
});

test("errors carry their place", () => {
  assert.throws(() => pir.parse(loop.replace("(%i) {", "(%j) {")), {
    line: 7,
    column: 20,
    message: /%j is not defined/,
  });
  const model = pir.parse(`%x = "data"() {name:"x",shape:[-1],dtype:float32}
    %y = "reshape"(%x) {shape:[2,2]}
    %out = "fetch"(%y) {name:"y",col:0}`);
  assert.throws(() => model.infer({ x: [3] }), { line: 2, code: "input" });
  assert.throws(() => model.compile().run({ x: vector(1, 2, 3) }), { line: 2, code: "input" });
});

test("edited text keeps the weights", async () => {
  const model = await pir.load(graph);
  const inputs = await pir.readNPZ(join(recognizer, "inputs.npz"));
  const want = model.compile().run(inputs);
  assert.deepEqual(model.edit(model.print()).compile().run(inputs), want);
  const changed = model.edit(model.print().replace('"pd_op.relu"', '"pd_op.tanh"'));
  assert.notDeepEqual(changed.compile().run(inputs), want);
  assert.throws(() => pir.parse(model.print()).compile(), { code: "not-found" });
});

test("tensors are written as .npz, and read from .npz and .npy", async () => {
  const tensors = { x: { dtype: "int64", shape: [1, 2], data: BigInt64Array.of(2n ** 62n + 1n, -1n) } };
  const archive = Buffer.from(pir.writeNPZ(tensors));
  assert.deepEqual(await pir.readNPZ(archive), tensors);
  assert.deepEqual(await pir.readNPY(archive.subarray(archive.indexOf("NUMPY") - 1)), tensors.x);
  const isRandom = (name) => pir.registry().find((signature) => signature.name === name).random;
  assert.deepEqual(["pd_op.uniform", "pd_op.relu"].map(isRandom), [true, false]);
});

test("weights and intermediate values can be read", async () => {
  const model = await pir.load(graph);
  const { ops } = model.program();
  const weights = ops.filter((op) => op.parameter).map((op) => model.weight(op.parameter));
  assert.equal(
    weights.reduce((count, { data }) => count + data.length, 0),
    model.info().parameters,
  );
  assert.throws(() => model.weight("absent"), { code: "not-found" });
  const relu = ops.find((op) => op.name === "pd_op.relu");
  const session = model.compile({ fetch: [relu.operands[0], relu.results[0].label] });
  const [before, after] = session.run(await pir.readNPZ(join(recognizer, "inputs.npz")));
  assert.deepEqual(
    after.data,
    before.data.map((x) => Math.max(x, 0)),
  );
});

test("passes apply one at a time, to a copy", async () => {
  const model = await pir.load(graph);
  const before = model.print();
  assert.ok(pir.passes().includes("decompose"));
  for (const pass of ["decompose", "optimize"]) {
    const next = model.clone();
    next.apply(pass);
    assert.notEqual(next.print(), before);
    assertLinesFit(next.program());
  }
  assert.equal(model.print(), before);
});

test("a legacy model shows its ops before translation", async () => {
  const model = await pir.load(graph);
  assert.equal(model.legacy(), undefined);
  const legacy = await pir.load(model.convert("old.pdmodel"));
  const names = ({ ops }) => ops.map((op) => op.name);
  assert.ok(names(legacy.legacy()).includes("legacy.conv2d") && !names(legacy.program()).includes("legacy.conv2d"));
  assertLinesFit(legacy.legacy());
});

test("times belong to the model's own ops", async () => {
  const model = await pir.load(graph);
  const inputs = await pir.readNPZ(join(recognizer, "inputs.npz"));
  const { ops } = model.program();
  const convolutions = ops.filter((op) => op.name === "pd_op.conv2d").map((op) => op.id);
  const alone = model.compile({ unoptimized: true }).profile(inputs);
  assert.deepEqual([...new Set(alone.filter(({ work }) => work.includes("conv2d")).map(({ op }) => op))], convolutions);
  const fused = model.compile().profile(inputs);
  assert.ok(fused.some(({ op, work, flops }) => work.startsWith("fused.") && op > convolutions[0] && flops > 0));
});

test("the registry has signatures", () => {
  const { text, ...squeeze } = pir.registry().find(({ name }) => name === "pd_op.squeeze");
  assert.match(text, /^pd_op.squeeze\(Tensor x, IntArray axis/);
  assert.deepEqual([squeeze.operands, squeeze.results, squeeze.inPlace], [["x", "axis"], ["out"], true]);
  assert.ok(squeeze.legacy.includes("squeeze2"));
});

test("a model has a gradient", () => {
  const model = pir.parse(`%x = "data"() {name:"x",shape:[-1],dtype:float32}
    %y = "multiply"(%x, %x)
    %out = "fetch"(%y) {name:"y",col:0}`);
  const backward = model.gradient({ keepOutputs: true });
  assertLinesFit(backward.program());
  assert.deepEqual(backward.compile().run({ x: vector(3), "cotangent.0": vector(10) }), [vector(9), vector(60)]);
});

const halving = `%x = "data"() {name: "x", shape: [-1, -1], dtype: float32}
%y = "reshape"(%x) {shape: [0, -1, 2]}
%z = "relu"(%y)
"fetch"(%z) {name: "z", col: 0}`;

test("every value has its dimensions as formulas", () => {
  const shapes = pir.parse(halving).shapes({ x: [3, "W"] });
  assert.deepEqual(shapes.values["%1"], ["3", "W // 2", "2"]);
  assert.deepEqual(shapes.constraints, [{ condition: "W % 2 == 0", words: "W is a multiple of 2" }]);
});

test("rules in text rewrite a model, and an error has its line in them", () => {
  const model = pir.parse(halving);
  const rule = (replacement) => `rule r\nmatch { "relu"(%x) }\nreplace { ${replacement} }`;
  assert.throws(() => model.applyRules(rule(`"isnan"(%x)`)), { line: 3 });
  assert.deepEqual(model.applyRules(rule(`"abs"(%x)`)), { r: 1 });
  assert.equal(model.info().ops["pd_op.abs"], 1);
});
