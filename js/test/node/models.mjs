import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { judge, sample } from "../judge.mjs";
import { root } from "../project.mjs";
import { graph, Pir, PirError, pir, recognizer } from "./setup.mjs";

const identity = (dtype) =>
  pir.parse(`%x = "data"() {name:"x",shape:[-1],dtype:${dtype}}
  %y = "fetch"(%x) {name:"y",col:0}`);

test("the sample gives Paddle's answers", async () => {
  assert.equal(await judge(pir, recognizer, sample), 1);
});

test("a model loads from a path, a folder, a URL, Files, bytes and a .tar", async () => {
  const bytes = sample.files.map((name) => [name, readFileSync(join(recognizer, name))]);
  const want = (await pir.load(graph)).info();
  assert.ok(want.parameters > 0 && want.ops["pd_op.conv2d"] > 0);
  const files = bytes.map(([name, contents]) => new File([contents], name));
  const archive = new File(
    [execFileSync("tar", ["-c", "-C", recognizer, ...sample.files], { maxBuffer: 1e7 })],
    "m.tar",
  );
  for (const source of [recognizer, pathToFileURL(graph), files, Object.fromEntries(bytes), archive]) {
    assert.deepEqual((await pir.load(source)).info(), want);
  }
});

test("inference settles shapes", async () => {
  const model = await pir.load(graph);
  const inputs = Object.entries(await pir.readNPZ(join(recognizer, "inputs.npz")));
  const [output] = model.infer(Object.fromEntries(inputs.map(([name, { shape }]) => [name, shape])));
  assert.deepEqual(output.shape, (await pir.readNPZ(join(recognizer, "expected.npz")))[0].shape);
  assert.ok(model.info().flops > 0);
});

test("a rewritten and converted model gives the same answers", async () => {
  const model = await pir.load(graph);
  const inputs = await pir.readNPZ(join(recognizer, "inputs.npz"));
  const want = model.compile().run(inputs);
  const files = model.convert("out.pdmodel");
  assert.deepEqual(Object.keys(files), ["out.pdiparams", "out.pdmodel"]);
  assert.deepEqual((await pir.load(files)).compile().run(inputs), want);
  const before = model.print();
  model.apply("decompose");
  assert.notEqual(model.print(), before);
  assert.throws(() => model.apply("polish"), /unknown pass "polish"/);
});

test("every kind of array crosses both ways", () => {
  const tensors = [
    { dtype: "int64", shape: [2], data: BigInt64Array.of(-1n, 2n ** 60n) },
    { dtype: "bool", shape: [2], data: Uint8Array.of(1, 0) },
    { dtype: "float16", shape: [1], data: Uint16Array.of(0x3c00) },
    { dtype: "complex64", shape: [1], data: Float32Array.of(1, 2) },
    { dtype: "float64", shape: [1], data: Float64Array.of(1, 2, 3).subarray(1, 2) },
    { dtype: "float32", shape: [0], data: Float32Array.of() },
  ];
  for (const x of tensors) {
    assert.deepEqual(identity(x.dtype).compile().run({ x }), [x]);
  }
});

test("failures are Errors with Go's message", async () => {
  await assert.rejects(pir.load(join(recognizer, "absent.json")), { code: "not-found" });
  await assert.rejects(pir.load({ "model.json": new Blob(["{"]) }), PirError);
  for (const nameless of [new Uint8Array(4), new Blob(["{"]), [new Blob(["{"])]]) {
    await assert.rejects(pir.load(nameless), { code: "input", message: /need a file name/ });
  }
  await assert.rejects(pir.load({ "model.json": 5 }), { code: "input", message: /must be bytes/ });
  await assert.rejects(pir.load(5), { code: "input" });
  const session = identity("float32").compile();
  assert.throws(() => session.run({}), { code: "input", message: /missing feed x/ });
  assert.throws(() => session.run({ x: { shape: [2], data: Float32Array.of(1) } }), /holds 2 values/);
  assert.throws(() => session.run({ x: { shape: [1], data: [1] } }), /a typed array/);
  assert.throws(() => session.run({ x: { dtype: "float32", shape: [1], data: Int32Array.of(1) } }), /cannot hold/);
  session.dispose();
  assert.throws(() => session.run({}), { code: "closed" });
});

test("an endless loop times out, and the next run works", async () => {
  const session = (await pir.load(join(root, "native/sandbox/testdata/endless.pir"))).compile();
  const go = (value) => ({ go: { dtype: "bool", shape: [], data: Uint8Array.of(value) } });
  assert.throws(() => session.run(go(1), { timeoutMs: 20 }), { code: "timeout" });
  assert.deepEqual(session.run(go(0))[0].data, Float32Array.of(0));
});

test("options of the wrong type are named", () => {
  const model = identity("float32");
  assert.throws(() => model.compile({ fetch: "%0" }), {
    code: "input",
    message: /fetch: found string "%0", want an array/,
  });
  assert.throws(() => model.infer({ x: [1.5] }), /x: item 0: found number "1.5", want a whole number/);
  assert.throws(() => model.infer({ x: [1n] }), /found bigint/);
  assert.throws(() => model.predictor(), /vision: true/);
});

test("weights of more than the first heap load, and leave the instance working", async () => {
  const elements = 20_000_000;
  const header = [...new Uint8Array(16), 7, 0, 0, 0, 0x08, 5, 0x10, 0x80, 0xda, 0xc4, 0x09]; // float32[20000000]
  const weights = new Uint8Array(header.length + 4 * elements);
  weights.set(header);
  new DataView(weights.buffer).setFloat32(weights.length - 4, 2.5, true);
  const text = `%w = "builtin.parameter"() {parameter_name:"w"} -> tensor<${elements}xf32>`;
  const model = await pir.load({ "big.pir": new Blob([text]), "big.pdiparams": weights });
  assert.equal(model.weight("w").data.at(-1), 2.5);
  model.dispose();
});

test("a throw that passes through Go ends the instance, with its cause", async () => {
  const doomed = await Pir.create();
  const model = doomed.parse(identity("float32").print());
  const options = Object.defineProperty({}, "fetch", { get: () => assert.fail("no luck") });
  assert.throws(() => model.compile(options), { code: "crashed", message: /no luck/ });
  assert.throws(() => doomed.passes(), { code: "crashed" });
  model.dispose();
});
