// The fields for each source of inputs.
import { FileArchive, Image, X } from "lucide-preact";
import { settle } from "../engine/feeds.ts";
import type { Stage } from "../engine/recipe.ts";
import { choose } from "../files/gather.ts";
import { useObjectURL } from "../hooks.ts";
import { formatShape } from "../program/format.ts";
import { Facts, IconButton } from "../shell/controls.tsx";
import { labels, picture, type RunState } from "../state/run.ts";
import { ocrPair } from "../state/workspace.ts";

interface Props {
  run: RunState;
  stage: Stage;
}

const tasks = {
  ocr: "OCR: find, then read",
  auto: "As the model's .yml says",
  classify: "Classify",
  detect: "Detect objects",
  segment: "Segment",
  "find-text": "Find text",
  "read-text": "Read one line",
};

async function chooseInto(target: typeof picture, accept: string): Promise<void> {
  const [file] = await choose({ accept });
  target.value = file ?? target.value;
}

function dropLabels(): void {
  labels.value = undefined;
}

export function PictureInput({ run }: Props) {
  const url = useObjectURL(picture.value);
  const offered = Object.entries(tasks).filter(([task]) => task !== "ocr" || ocrPair.value);
  return (
    <>
      <button type="button" class="well" onClick={() => chooseInto(picture, "image/*")}>
        {url ? <img src={url} alt="" /> : <Image size={20} />}
        <span>{picture.value?.name ?? "Choose a picture, or drop one here"}</span>
      </button>
      <div class="fields">
        <label>
          Task
          <select
            value={run.taskFor(ocrPair.value)}
            onChange={({ currentTarget }) => {
              run.task.value = currentTarget.value as keyof typeof tasks;
            }}
          >
            {offered.map(([task, text]) => (
              <option value={task}>{text}</option>
            ))}
          </select>
        </label>
        <button
          type="button"
          class="link"
          title="A text file with a class or a character on each line"
          onClick={() => chooseInto(labels, ".txt")}
        >
          {labels.value?.name ?? "Labels…"}
        </button>
        {labels.value && <IconButton icon={X} label="Use no labels" onClick={dropLabels} />}
      </div>
    </>
  );
}

export function ArraysInput({ run, stage }: Props) {
  const several = run.ranksFor(stage) > 1;
  const pick = async () => {
    const files = await choose({ accept: ".npz", multiple: several });
    run.archives.value = files.length > 0 ? files : run.archives.value;
  };
  const prompt = several
    ? "Choose an .npz for each rank, or one for all"
    : "Choose an .npz with an array for each input";
  return (
    <button type="button" class="well" onClick={pick}>
      <FileArchive size={20} />
      <span>{run.archives.value.map(({ name }) => name).join(", ") || prompt}</span>
    </button>
  );
}

export function TypedInput({ run, stage }: Props) {
  const ranks = Array.from({ length: run.ranksFor(stage) }, (_, rank) => rank);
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
                onInput={({ currentTarget }) => run.type(rank, name, currentTarget.value)}
              />
            </label>
          ))}
        </fieldset>
      ))}
    </div>
  );
}

export function RandomInput({ stage }: Props) {
  return (
    <>
      <Facts facts={stage.inputs.map(({ name, dtype, shape }) => [name, `${dtype} ${formatShape(settle(shape))}`])} />
      <p class="hint">
        Floats lie between −1 and 1, and integers are 0 or 1. For another size, type it above the graph.
      </p>
    </>
  );
}
