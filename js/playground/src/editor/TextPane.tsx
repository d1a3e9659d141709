import { useMemo } from "preact/hooks";
import type { Stage } from "../engine/recipe.ts";
import { openScene } from "../graph/useScene.ts";
import { useAwaited } from "../hooks.ts";
import { titleOf } from "../passes/Stepper.tsx";
import { Message } from "../shell/controls.tsx";
import { indexOf, type Project } from "../state/project.ts";
import { tab } from "../state/workspace.ts";
import type { EditorProps } from "./Editor.tsx";

/** CodeMirror is most of the page's code and is slow to start, so it comes after the graph. */
export function LazyEditor({ stage, ...props }: EditorProps & { stage?: Stage }) {
  const laidOut = useMemo(() => Promise.allSettled([stage && openScene(stage)]), []);
  const { value: loaded, failure } = useAwaited(() => laidOut.then(() => import("./Editor.tsx")), []);
  return loaded ? <loaded.Editor {...props} /> : failure && <Message failure={failure} />;
}

/** Ties an editor's lines to the selection. */
function useLines(project: Project, stage: Stage | undefined) {
  const selection = project.selection.value;
  const index = stage && indexOf(stage);
  const selectedLine = selection && selection.depth === stage?.depth ? index?.ops[selection.op]?.line : undefined;
  const focus = useMemo(
    () => (selectedLine && selection?.from !== "text" ? { line: selectedLine } : undefined),
    [selection, tab.value],
  );
  const onLine = (line: number) => {
    const op = index?.opAtLine(line);
    if (stage && op && op.id !== selection?.op) {
      project.selection.value = { depth: stage.depth, op: op.id, from: "text" };
    }
  };
  // Paddle starts a program with all its parameters, which make dull reading.
  const firstLine = stage?.ops[0]?.parameter && stage.ops.find((op) => op.parameter === undefined)?.line;
  return { firstLine: firstLine || undefined, selectedLine, focus, onLine };
}

function Derived({ project, stage }: { project: Project; stage: Stage }) {
  return (
    <div class="text">
      <p class="banner">
        {stage.depth > 0 ? `The program after ${titleOf(stage)}.` : "The program as it was saved."}
        <button type="button" class="link" onClick={() => project.show(0)}>
          {stage.depth > 0 ? "Edit the source" : "Edit its translation"}
        </button>
      </p>
      <LazyEditor stage={stage} text={stage.text} {...useLines(project, stage)} />
    </div>
  );
}

/** The source, which keeps its undo history while a later stage's text lies over it. */
export function TextPane({ project }: { project: Project }) {
  const [source, stage, obstacle] = [project.stageAt(0), project.stage.value, project.obstacle.value];
  const derived = stage && stage.depth !== 0;
  return (
    <>
      <div class="text" hidden={derived}>
        <LazyEditor
          stage={stage}
          text={project.text}
          jump={project.jump.value?.depth === 0 ? project.jump.value : undefined}
          failure={obstacle?.depth === 0 ? obstacle : undefined}
          onEdit={(text) => project.edit(text)}
          {...useLines(project, source)}
        />
      </div>
      {derived && <Derived project={project} stage={stage} />}
    </>
  );
}
