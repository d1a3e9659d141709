import type { Port } from "paddle-pir";
import { useState } from "preact/hooks";
import type { Stage } from "../engine/recipe.ts";
import { formatShape, parseShape } from "../program/format.ts";
import type { Project } from "../state/project.ts";

function SizeField({ project, input }: { project: Project; input: Port }) {
  const [draft, setDraft] = useState<string>();
  const { shapes } = project.recipe.value;
  const fixed = Object.hasOwn(shapes, input.name) ? shapes[input.name] : undefined;
  const text = draft ?? formatShape(fixed ?? input.shape);
  const onInput = (typed: string) => {
    setDraft(typed);
    const shape = parseShape(typed);
    if (shape && [input.shape.length, 0].includes(shape.length)) {
      project.resize(input.name, shape.length > 0 ? shape : undefined);
    }
  };
  // A size of the wrong rank may only be unfinished. Once it is entered, its error is shown.
  const onEntered = () => {
    const shape = parseShape(draft ?? "");
    if (shape?.length && shape.length !== input.shape.length) {
      project.resize(input.name, shape);
    }
    setDraft(undefined);
  };
  return (
    <label
      class={fixed ? "size fixed" : "size"}
      title="Type a size, with ? for one that is not known. Empty it to go back."
    >
      <span>{input.name}</span>
      <input
        aria-label={`Size of ${input.name}`}
        aria-invalid={text !== "" && parseShape(text)?.length !== input.shape.length}
        autocomplete="off"
        spellcheck={false}
        style={{ width: `${Math.max(text.length, 7) + 1}ch` }}
        value={text}
        onInput={({ currentTarget }) => onInput(currentTarget.value)}
        onKeyDown={({ key }) => key === "Enter" && onEntered()}
        onBlur={onEntered}
      />
    </label>
  );
}

/** A field for the size of each input. */
export function Sizes({ project, source }: { project: Project; source: Stage }) {
  return (
    <div class="sizes">
      {source.inputs
        .filter(({ name, shape }) => shape.length > 0 || Object.hasOwn(project.recipe.value.shapes, name))
        .map((input) => (
          <SizeField key={input.name} project={project} input={input} />
        ))}
    </div>
  );
}
