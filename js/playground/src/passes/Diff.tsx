import { useMemo, useState } from "preact/hooks";
import type { Stage } from "../engine/recipe.ts";
import type { DiffLine } from "../program/change.ts";
import { count } from "../program/format.ts";
import type { Project } from "../state/project.ts";
import { comparing } from "../state/workspace.ts";

/** How many kept lines stay on each side of a change. */
const context = 2;
const pageLines = 400;
/** A folding pass replaces hundreds of parameters, which would bury the ops. More than this are put away. */
const maxParameters = 8;
const signs = { kept: " ", added: "+", removed: "−" };

/** Replaces each run of kept lines that is far from any change by its length. */
function abridge(diff: DiffLine[]): (DiffLine | number)[] {
  const abridged: (DiffLine | number)[] = [];
  for (const [i, line] of diff.entries()) {
    if (diff.slice(Math.max(i - context, 0), i + context + 1).some(({ kind }) => kind !== "kept")) {
      abridged.push(line);
    } else {
      abridged.push(typeof abridged.at(-1) === "number" ? (abridged.pop() as number) + 1 : 1);
    }
  }
  return abridged;
}

function Line({ project, stage, line }: { project: Project; stage: Stage; line: DiffLine }) {
  const depth = line.kind === "removed" ? stage.depth - 1 : stage.depth;
  const selection = project.selection.value;
  return (
    <button
      type="button"
      class={line.kind}
      aria-pressed={selection?.depth === depth && selection.op === line.op}
      onClick={() => {
        comparing.value = true;
        project.selection.value = { depth, op: line.op, from: "elsewhere" };
      }}
    >
      <span>{signs[line.kind]}</span>
      <span>{line.text}</span>
    </button>
  );
}

/** What a step did, as text. Labels are numbered anew by each pass, so a line whose labels alone differ is kept. */
export function Diff({ project, stage }: { project: Project; stage: Stage }) {
  const [shown, setShown] = useState(pageLines);
  const [withParameters, setWithParameters] = useState(false);
  const { diff = [] } = stage;
  const parameters = diff.filter(({ kind, isParameter }) => isParameter && kind !== "kept").length;
  const hides = parameters > maxParameters && !withParameters;
  const lines = useMemo(() => abridge(diff.filter(({ isParameter }) => !(hides && isParameter))), [stage, hides]);
  return (
    <div class="diff">
      {hides && (
        <button type="button" class="link" onClick={() => setWithParameters(true)}>
          {`Show ${count(parameters, "parameter")} added or removed`}
        </button>
      )}
      {lines
        .slice(0, shown)
        .map((line) =>
          typeof line === "number" ? (
            <p>{count(line, "unchanged op")}</p>
          ) : (
            <Line project={project} stage={stage} line={line} />
          ),
        )}
      {lines.length > shown && (
        <button type="button" class="link" onClick={() => setShown(2 * shown)}>
          {`Show more of the ${count(lines.length - shown, "line")} left`}
        </button>
      )}
    </div>
  );
}
