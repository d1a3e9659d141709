import { Copy, Download } from "lucide-preact";
import type { Finding, Seen } from "../engine/images.ts";
import { count, formatPercent } from "../program/format.ts";
import { Bar, IconButton, Message, Section, Slider } from "../shell/controls.tsx";
import { Menu } from "../shell/Menu.tsx";
import { copy, fileName, saveAs } from "../state/downloads.ts";
import { isPhone, notice } from "../state/workspace.ts";
import { colourOf, drawAnswer, drawMask } from "./drawing.ts";
import { useMarking } from "./marking.ts";
import { Overlay } from "./Overlay.tsx";
import { Parsed } from "./Parsed.tsx";
import { hasText, labelOf, toJSON, toMarkdown, toText } from "./transcript.ts";

function tally({ lines, objects, blocks }: Partial<Seen> = {}): string {
  if (blocks) {
    return count(blocks.length, "block");
  }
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

/** An image, and the list of what was found in it. */
function Found({ image, seen }: { image: File; seen: Seen }) {
  const marking = useMarking();
  const { item } = marking;
  const lines = seen.lines ?? [];
  const things = [...(seen.objects ?? []), ...(seen.classes ?? [])];
  const isListed = seen.lines || seen.objects || seen.classes || ["detect", "find-text"].includes(seen.task);
  return (
    <div class="found linked">
      <Overlay file={image} seen={seen} marking={marking} />
      <ul class="findings">
        {lines.map(({ text, score }, i) => (
          <li class="line" {...item(i)}>
            <span dir="auto">{text || `Box ${i + 1}`}</span>
            <small>{formatPercent(score)}</small>
          </li>
        ))}
        {things.map((thing, i) => (
          <li {...item(lines.length + i)}>
            <Bar
              name={labelOf(thing)}
              figure={formatPercent(thing.score)}
              share={thing.score}
              colour={barColour(seen, thing.id)}
            />
          </li>
        ))}
      </ul>
      {lines.length + things.length === 0 && (
        <p class="hint">
          {isListed ? "Nothing was found." : `The page does not draw the task ${seen.task}. See the outputs.`}
        </p>
      )}
    </div>
  );
}

/** Text covers all the images, and a PNG the one that is shown. */
function Exports({ findings, shown: { image, seen } }: { findings: Finding[]; shown: Finding }) {
  const stem = image.name.replace(/\.\w+$/, "");
  const all = findings.length > 1 ? "answers" : stem;
  const item = (title: string, name: string, make: () => BlobPart | Promise<BlobPart>) => ({
    title,
    detail: name,
    act: () => saveAs(name, make),
  });
  const items = [
    item("Text", fileName(all, ".txt"), () => `${toText(findings)}\n`),
    item("Markdown", fileName(all, ".md"), () => toMarkdown(findings)),
    item("JSON", fileName(all, ".json"), () => toJSON(findings)),
  ];
  if (seen && seen.task !== "classify" && seen.task !== "read-text") {
    const drawn = seen.mask ? "mask" : "boxes";
    items.push(item(`Image with its ${drawn}`, fileName(`${stem}-drawn`, ".png"), () => drawAnswer(image, seen)));
  }
  if (seen?.mask) {
    const { mask } = seen;
    items.push(item("Mask, with each class as a grey level", fileName(`${stem}-mask`, ".png"), () => drawMask(mask)));
  }
  const copyText = async () => {
    const copied = await copy(toText(findings));
    notice.value = copied
      ? { kind: "note", title: "Text copied" }
      : { kind: "error", title: "The browser refused to copy" };
  };
  return (
    <span class="tools">
      <small>{tally(seen)}</small>
      {findings.some(hasText) && <IconButton icon={Copy} label="Copy the text" onClick={copyText} />}
      <Menu icon={Download} label="Save" items={items} />
    </span>
  );
}

interface Props {
  findings: Finding[];
  /** The place of the image that is shown. */
  place: number;
  onPlace(place: number): void;
  models?: string;
}

/** What a model found in some images, one image at a time. */
export function Answer({ findings, place, onPlace, models }: Props) {
  const shown = findings[place] as Finding;
  const { image, seen, failure } = shown;
  const text = `${place + 1} of ${findings.length}: ${image.name}`;
  return (
    <Section title="Answer" aside={<Exports findings={findings} shown={shown} />}>
      {findings.length > 1 && (
        <Slider label="Image" text={text} count={findings.length} value={place} onChange={onPlace} />
      )}
      {failure && <Message failure={failure} />}
      {seen && !seen.blocks && <Found key={shown} image={image} seen={seen} />}
      {seen?.blocks && isPhone.value && <Parsed key={shown} image={image} seen={seen} />}
      {models && <p class="hint">{`Read by ${models}.`}</p>}
    </Section>
  );
}
