// This module runs in Node, in a page and in a worker.

/** Runs the case in a folder, given by its URL, and throws unless it gives Paddle's answers. */
export async function judge(pir, folder, { files, rtol, atol }) {
  const model = await pir.load(files.filter((name) => !name.endsWith(".npz")).map((name) => `${folder}/${name}`));
  const session = model.compile();
  model.dispose();
  const outputs = session.run(await pir.readNPZ(`${folder}/inputs.npz`));
  session.dispose();
  const expected = Object.entries(await pir.readNPZ(`${folder}/expected.npz`));
  for (const [key, want] of expected) {
    compare(outputs[key], want, rtol, Number(atol));
  }
  return expected.length;
}

function compare(got, want, rtol, atol) {
  if (`${got.dtype}[${got.shape}]` !== `${want.dtype}[${want.shape}]`) {
    throw new Error(`got ${got.dtype}[${got.shape}], want ${want.dtype}[${want.shape}]`);
  }
  const errors = Array.from(want.data, (value, i) => Math.abs(Number(got.data[i] - value)));
  if (rtol === "mean") {
    const mean = errors.reduce((sum, error) => sum + error) / errors.length;
    if (!(mean <= atol)) {
      throw new Error(`the mean error is ${mean}, want at most ${atol}`);
    }
    return;
  }
  const wrong = errors.findIndex((error, i) => !(error <= atol + Number(rtol) * Math.abs(Number(want.data[i]))));
  if (wrong >= 0) {
    throw new Error(`element ${wrong} is ${got.data[wrong]}, want ${want.data[wrong]}`);
  }
}

export const sample = {
  files: ["inference.json", "inference.pdiparams"],
  rtol: 1e-3,
  atol: 1e-4,
};
