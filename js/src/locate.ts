/** What Vite adds to `import.meta`. */
interface ViteMeta extends ImportMeta {
  env?: { DEV?: boolean; BASE_URL?: string };
}

/**
 * Returns where one of the package's .wasm files is, given the address beside its code.
 * The development servers of Vite 6 and 7 move the code into a cache and leave the file behind, so they are asked for it.
 */
export async function locate(beside: URL): Promise<URL> {
  const [, leftBehind] = /\/deps\/(\w+\.wasm)$/.exec(beside.pathname) ?? [];
  const vite = leftBehind ? (import.meta as ViteMeta).env : undefined;
  if (!vite?.DEV) {
    return beside;
  }
  const question = new URL(`${vite.BASE_URL}@id/paddle-pir/${leftBehind}?import&url`, beside).href;
  const answer: { default: string } = await import(/* webpackIgnore: true */ /* @vite-ignore */ question);
  return new URL(answer.default, beside);
}
