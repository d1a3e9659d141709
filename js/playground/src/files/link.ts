// A link holds its program in the fragment, which browsers do not send.
import type { Seed } from "../state/project.ts";

export type Shared = Required<Pick<Seed, "name" | "text" | "shapes" | "passes" | "typed">>;

const prefix = "#program=";
/** The most that a link may unpack to. */
const maxBytes = 8 << 20;

export const isLink = (fragment: string) => fragment.startsWith(prefix);

export async function linkTo(shared: Shared): Promise<string> {
  const packed = new Blob([JSON.stringify(shared)]).stream().pipeThrough(new CompressionStream("deflate-raw"));
  const bytes = new Uint8Array(await new Response(packed).arrayBuffer());
  const base64 = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
  return (
    location.origin + location.pathname + prefix + base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "")
  );
}

function limitSize(): TransformStream<Uint8Array, Uint8Array> {
  let left = maxBytes;
  return new TransformStream({
    transform(chunk, controller) {
      left -= chunk.length;
      return left < 0 ? controller.error() : controller.enqueue(chunk);
    },
  });
}

async function unpack(base64: string): Promise<unknown> {
  const bytes = Uint8Array.from(atob(base64.replaceAll("-", "+").replaceAll("_", "/")), (byte) => byte.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate-raw"));
  return new Response(stream.pipeThrough(limitSize())).json();
}

type Check = (value: unknown) => boolean;
const isText: Check = (value) => typeof value === "string";
const listOf =
  (check: Check): Check =>
  (value) =>
    Array.isArray(value) && value.every(check);
const recordOf =
  (check: Check): Check =>
  (value) =>
    value instanceof Object && Object.values(value).every(check);

const checks: Record<keyof Shared, Check> = {
  name: isText,
  text: isText,
  shapes: recordOf(listOf(Number.isSafeInteger)),
  passes: listOf(isText),
  typed: listOf(recordOf(isText)),
};

/** Returns the program in a URL's fragment, if there is one. */
export async function sharedIn(fragment: string): Promise<Shared | undefined> {
  if (!isLink(fragment)) {
    return undefined;
  }
  const fields: Record<string, unknown> = Object(await unpack(fragment.slice(prefix.length)).catch(() => undefined));
  if (!Object.entries(checks).every(([name, check]) => check(fields[name]))) {
    throw new Error(`It is cut off, or holds more than ${maxBytes >> 20} MiB.`);
  }
  return Object.fromEntries(Object.keys(checks).map((name) => [name, fields[name]])) as Shared;
}
