// "make npm" writes go.js: the Go distribution's wasm_exec.js inside a function, so that it sets no real globals.

export interface Go {
  importObject: WebAssembly.Imports;
  exited: boolean;
  _scheduledTimeouts: Map<number, number>;
  exit: (code: number) => void;
  run(instance: WebAssembly.Instance): Promise<void>;
}

/** Adds the class Go to `globals`, which Go then takes for the global object. The runtime prints through `fs`. */
export function defineGo(globals: object, fs: { writeSync(fd: number, bytes: Uint8Array): void }): void;
