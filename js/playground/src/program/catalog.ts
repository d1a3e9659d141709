// The ops and passes that pir knows. build.mjs lists them, so that no start of the page has to.
import type { Signature } from "paddle-pir";

declare const CATALOG: string;

export const catalog: { signatures: Signature[]; passes: string[] } = JSON.parse(CATALOG);

const byName = new Map(catalog.signatures.map((signature) => [signature.name, signature]));

/** An op's in-place form has the same signature. */
export function signatureOf(op: string): Signature | undefined {
  return byName.get(op) ?? byName.get(op.replace(/_$/, ""));
}

/** The last name also serves any operands after it. */
export function operandName(op: string, position: number): string | undefined {
  const names = signatureOf(op)?.operands;
  return names?.[position] ?? names?.at(-1);
}
