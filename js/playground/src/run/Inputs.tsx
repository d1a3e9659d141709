// The fields for each source of inputs.
import { FileArchive, Image, X } from "lucide-preact";
import { settle } from "../engine/feeds.ts";
import { choose, entriesOf } from "../files/gather.ts";
import { useObjectURL } from "../hooks.ts";
import { count, formatShape } from "../program/format.ts";
import { Facts, IconButton } from "../shell/controls.tsx";
import { openFiles } from "../state/actions.ts";
import { candidatesFor, labelsFor, pipeline } from "../state/pipeline.ts";
import type { Project } from "../state/project.ts";
import { type Goal, type Part, type Setup, usesOCR } from "../state/run.ts";

interface Props {
  project: Project;
  setup: Setup;
}

const tasks = {
  ocr: "OCR",
  parse: "Parse a document",
  auto: "As the model's .yml says",
  classify: "Classify",
  detect: "Detect objects",
  segment: "Segment",
  "find-text": "Detect text",
  "read-text": "Recognize one line",
};

function pick(accept: string, multiple = true): Promise<void> {
  return openFiles(choose({ accept, multiple }).then(entriesOf));
}

const partTitles = { det: "Detector", rec: "Recognizer", layout: "Layout", table: "Tables" };

/** Chooses the open model that plays a part beside the current one. */
function Partner({ project, part }: { project: Project; part: Part }) {
  const { partners } = project.run;
  const isOptional = part === "layout" || part === "table";
  const [player, candidates] = [pipeline.value?.[part], candidatesFor(part)];
  if (player === project || candidates.length === 0) {
    return null;
  }
  return (
    <label>
      {partTitles[part]}
      <select
        value={player?.id ?? ""}
        onChange={({ currentTarget }) => {
          partners.value = { ...partners.peek(), [part]: candidates[currentTarget.selectedIndex] ?? null };
        }}
      >
        {candidates.map(({ id, name }) => (
          <option value={id}>{name}</option>
        ))}
        {isOptional && <option value="">None</option>}
      </select>
    </label>
  );
}

export function ImageInput({ project, setup: { images = [], task } }: Props) {
  const url = useObjectURL(images[0]);
  const labels = labelsFor(project);
  const offered = Object.entries(tasks).filter(([task]) => !usesOCR(task as Goal) || pipeline.value);
  const parts: Part[] = task === "parse" ? ["det", "rec", "layout", "table"] : task === "ocr" ? ["det", "rec"] : [];
  const dropLabels = () => {
    labels.value = undefined;
  };
  return (
    <>
      <button type="button" class="well" onClick={() => pick("image/*,.tif,.tiff")}>
        {url ? <img src={url} alt="" /> : <Image size={20} />}
        <span>
          {images.length > 1 ? count(images.length, "image") : (images[0]?.name ?? "Choose images, or drop them here")}
        </span>
      </button>
      <div class="fields">
        <label>
          Task
          <select
            value={task}
            onChange={({ currentTarget }) => {
              project.run.task.value = currentTarget.value as keyof typeof tasks;
            }}
          >
            {offered.map(([task, text]) => (
              <option value={task}>{text}</option>
            ))}
          </select>
        </label>
        {parts.map((part) => (
          <Partner project={project} part={part} />
        ))}
        <button
          type="button"
          class="link"
          title="A text file with a class or a character on each line"
          onClick={() => pick(".txt", false)}
        >
          {labels.value?.name ?? "Labels…"}
        </button>
        {labels.value && <IconButton icon={X} label="Use no labels" onClick={dropLabels} />}
      </div>
    </>
  );
}

export function ArraysInput({ setup: { arrays = [], ranks } }: Props) {
  const prompt =
    ranks > 1 ? "Choose an .npz for each rank, or one for all" : "Choose an .npz, or an .npy for each input";
  return (
    <button type="button" class="well" onClick={() => pick(".npz,.npy")}>
      <FileArchive size={20} />
      <span>{arrays.map(({ name }) => name).join(", ") || prompt}</span>
    </button>
  );
}

export function TypedInput({ project, setup }: Props) {
  const [{ run }, { stage }] = [project, setup];
  const type = (rank: number, name: string, text: string) => {
    run.type(rank, name, text);
    project.edited.value = true;
  };
  const ranks = Array.from({ length: setup.ranks }, (_, rank) => rank);
  return (
    <div class="typed">
      {stage.inputs.map(({ name, dtype, shape }) => (
        <fieldset>
          <legend>
            <code>{name}</code> <small>{`${dtype} ${formatShape(shape)}`}</small>
          </legend>
          {ranks.map((rank) => (
            <label>
              {ranks.length > 1 && <small>{`rank ${rank}`}</small>}
              <input
                aria-label={ranks.length > 1 ? `${name} on rank ${rank}` : `Values of ${name}`}
                placeholder="random, or as in [[1, 2], [3, 4]]"
                autocomplete="off"
                spellcheck={false}
                value={run.typed.value[rank]?.get(name) ?? ""}
                onInput={({ currentTarget }) => type(rank, name, currentTarget.value)}
              />
            </label>
          ))}
        </fieldset>
      ))}
    </div>
  );
}

export function RandomInput({ setup: { stage } }: Props) {
  return (
    <>
      <Facts facts={stage.inputs.map(({ name, dtype, shape }) => [name, `${dtype} ${formatShape(settle(shape))}`])} />
      <p class="hint">
        Floats lie between −1 and 1, and integers are 0 or 1. For another size, type it above the graph.
      </p>
    </>
  );
}
