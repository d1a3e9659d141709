import { ArrowDown, ArrowUp, X } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { nameOfStep, type Stage } from "../engine/recipe.ts";
import { opsOf } from "../program/change.ts";
import { count } from "../program/format.ts";
import { IconButton } from "../shell/controls.tsx";
import { indexOf, type Project } from "../state/project.ts";
import { titleOf } from "./Stepper.tsx";

function Tally({ stage }: { stage: Stage }) {
  const [added, removed] = [opsOf(stage.diff ?? [], "added").size, opsOf(stage.diff ?? [], "removed").size];
  return (
    <small>
      {added > 0 && <span class="added">{`+${added}`}</span>}
      {removed > 0 && <span class="removed">{`−${removed}`}</span>}
      <span>{stage.diff && added + removed === 0 ? "no change" : count(indexOf(stage).ops.length, "op")}</span>
    </small>
  );
}

interface StepProps {
  project: Project;
  title: string;
  depth: number;
  /** Unset until the step has been made. */
  stage?: Stage;
  children?: ComponentChildren;
}

function Step({ project, title, depth, stage, children }: StepProps) {
  return (
    <li aria-current={depth === project.depth.value ? "step" : undefined}>
      <button type="button" class="step" onClick={() => project.show(depth)}>
        <code>{title}</code>
        {stage && <Tally stage={stage} />}
      </button>
      <span class="step-tools">{children}</span>
    </li>
  );
}

function Pass({ project, place }: { project: Project; place: number }) {
  const { passes } = project.recipe.value;
  const step = passes[place] as string;
  const name = nameOfStep(step);
  const made = project.stageAt(place + 1);
  const others = passes.toSpliced(place, 1);
  const move = (to: number) => project.setPasses(others.toSpliced(to, 0, step), to + 1);
  return (
    <Step project={project} title={name} depth={place + 1} stage={made && titleOf(made) === name ? made : undefined}>
      <IconButton icon={ArrowUp} label={`Move ${name} up`} disabled={place === 0} onClick={() => move(place - 1)} />
      <IconButton
        icon={ArrowDown}
        label={`Move ${name} down`}
        disabled={place === others.length}
        onClick={() => move(place + 1)}
      />
      <IconButton icon={X} label={`Remove ${name}`} onClick={() => project.setPasses(others, others.length)} />
    </Step>
  );
}

/** The steps from the source to the last pass. */
export function Pipeline({ project }: { project: Project }) {
  return (
    <ol class="pipeline" aria-label="Steps">
      {project.stages.value
        .filter(({ depth }) => depth <= 0)
        .map((stage) => (
          <Step project={project} title={titleOf(stage)} depth={stage.depth} stage={stage} />
        ))}
      {project.recipe.value.passes.map((_, place) => (
        <Pass project={project} place={place} />
      ))}
    </ol>
  );
}
