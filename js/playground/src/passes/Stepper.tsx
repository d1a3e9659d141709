import { ChevronLeft, ChevronRight, Columns2 } from "lucide-preact";
import { legacyDepth, nameOfStep, type Stage } from "../engine/recipe.ts";
import { IconButton } from "../shell/controls.tsx";
import type { Project } from "../state/project.ts";
import { comparing } from "../state/workspace.ts";

/** Names the step that led to a stage. */
export function titleOf({ depth, recipe, diff }: Stage): string {
  if (depth === legacyDepth) {
    return "as saved";
  }
  return nameOfStep(recipe.passes.at(-1) ?? (diff ? "translate" : "source"));
}

/** Goes back and forth among the stages. */
export function Stepper({ project, stage }: { project: Project; stage: Stage }) {
  const stages = project.stages.value;
  const place = stages.indexOf(stage);
  return (
    <div class="stepper">
      <IconButton
        icon={ChevronLeft}
        label="Previous step"
        hint="["
        disabled={place === 0}
        onClick={() => project.step(-1)}
      />
      <span>
        <code>{titleOf(stage)}</code> {`${place + 1}/${stages.length}`}
      </span>
      <IconButton
        icon={ChevronRight}
        label="Next step"
        hint="]"
        disabled={place === stages.length - 1}
        onClick={() => project.step(1)}
      />
      <button
        type="button"
        class="quiet"
        aria-pressed={comparing.value && stage.diff !== undefined}
        disabled={!stage.diff}
        onClick={() => {
          comparing.value = !comparing.value;
        }}
      >
        <Columns2 size={14} /> Compare
      </button>
    </div>
  );
}
