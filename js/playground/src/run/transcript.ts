// Writes the answers for some images as text, Markdown and JSON.
import type { Finding, Seen } from "../engine/images.ts";
import { formatPercent } from "../program/format.ts";

export function labelOf({ id, label }: { id: number; label: string }): string {
  return label === String(id) ? `class ${id}` : label;
}

/** Whether an answer has words in it, and not only boxes. */
export function hasText({ seen }: Finding): boolean {
  return (seen?.blocks ?? seen?.lines)?.some(({ text }) => text) ?? false;
}

function linesOf({ blocks = [], lines = [], objects = [], classes = [] }: Partial<Seen> = {}): string[] {
  const scored = [...objects, ...classes].map((found) => `${labelOf(found)}: ${formatPercent(found.score)}`);
  return [...[...blocks, ...lines].map(({ text }) => text).filter(Boolean), ...scored];
}

/** A blank line parts one image's text from the next. */
export function toText(findings: Finding[]): string {
  return findings.map(({ seen }) => linesOf(seen).join("\n")).join("\n\n");
}

/** Keeps text from being taken for markup, anywhere or at the start of a line. */
function escaped(text: string): string {
  return text.trim().replace(/[\\`*_[\]<>|&~$#]|^[-+=]|(?<=^\d+)[.)]/g, "\\$&");
}

export function toMarkdown(findings: Finding[]): string {
  const sections = findings.flatMap(({ image, seen }) => [
    ...(findings.length > 1 && !seen?.blocks ? [`## ${escaped(image.name)}`] : []),
    seen?.markdown?.trimEnd() ?? linesOf(seen).map(escaped).join("  \n"),
  ]);
  return `${sections.join("\n\n")}\n`;
}

/** A list with a record for each image. Masks are left to PNG. */
export function toJSON(findings: Finding[]): string {
  const records = findings.map(({ image, seen, failure }) => ({
    file: image.name,
    ...seen,
    mask: undefined,
    markdown: undefined,
    error: failure?.message,
  }));
  return `${JSON.stringify(records, null, 2)}\n`;
}
