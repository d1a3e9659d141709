// This is a script of its own, so that the first engine starts while the page's code is still being read.

function spawn(): Worker {
  return new Worker("engine.js", { type: "module" });
}

const early = [spawn()];

export function takeWorker(): Worker {
  return early.pop() ?? spawn();
}
