import { useState } from "preact/hooks";
import type { Seen } from "../engine/engine.ts";
import { count, formatPercent } from "../program/format.ts";
import { Bar, Section } from "../shell/controls.tsx";
import { colourOf, Overlay } from "./Overlay.tsx";

function tally({ lines, objects }: Seen): string {
  if (objects) {
    return count(objects.length, "object");
  }
  return lines ? count(lines.length, "line") : "";
}

/** A bar has the colour of its box or its part of the mask. The mask leaves the class 0 clear. */
function barColour({ task }: Seen, id: number): string | undefined {
  if (task === "segment" && id === 0) {
    return "var(--wire)";
  }
  return task === "classify" ? undefined : colourOf(id);
}

/** What a model saw in a picture, as a person would have it. */
export function Answer({ file, seen }: { file: File; seen: Seen }) {
  const [pointed, setPointed] = useState<number>();
  const lines = seen.lines ?? [];
  const things = [...(seen.objects ?? []), ...(seen.classes ?? [])];
  const pointing = (i: number) => ({
    onPointerEnter: () => setPointed(i),
    onPointerLeave: () => setPointed(undefined),
  });
  return (
    <Section title="Answer" aside={<small>{tally(seen)}</small>}>
      <Overlay file={file} seen={seen} pointed={pointed} />
      <ul class="findings">
        {lines.map(({ text, score }, i) => (
          <li class="line" {...pointing(i)}>
            <span>{text || `Box ${i + 1}`}</span>
            <small>{formatPercent(score)}</small>
          </li>
        ))}
        {things.map(({ id, label, score }, i) => (
          <li {...pointing(lines.length + i)}>
            <Bar
              name={label === String(id) ? `class ${id}` : label}
              figure={formatPercent(score)}
              share={score}
              colour={barColour(seen, id)}
            />
          </li>
        ))}
      </ul>
      {lines.length + things.length === 0 && <p class="hint">Nothing was found.</p>}
    </Section>
  );
}
