/** The modules of Node that the package uses. */
interface Builtins {
  "node:fs/promises": typeof import("node:fs/promises");
  "node:os": typeof import("node:os");
  "node:worker_threads": typeof import("node:worker_threads");
}

export const inNode = typeof process === "object" && process.versions?.node !== undefined;

/** The name is a variable, so that bundlers for browsers leave it alone. */
export function builtin<Name extends keyof Builtins>(name: Name): Promise<Builtins[Name]> {
  return import(/* webpackIgnore: true */ /* @vite-ignore */ name);
}
