import { CircleAlert } from "lucide-preact";
import type { Failure } from "../engine/client.ts";
import { nameOfStep, rulesIn } from "../engine/recipe.ts";
import type { Project } from "../state/project.ts";
import { showTab } from "../state/workspace.ts";

/** Leads to the line that a failure speaks of: in the source, or in the rules of the step at a depth. */
export function LineLink({ project, failure, depth = 0 }: { project: Project; failure: Failure; depth?: number }) {
  const { line, column } = failure;
  const go = () => {
    project.show(depth);
    showTab(depth > 0 ? "passes" : "text");
    project.jump.value = line ? { depth, line, column } : undefined;
  };
  return line ? (
    <button type="button" class="link" onClick={go}>
      {`Go to line ${line}`}
    </button>
  ) : null;
}

/** The editor shows the place of a syntax error, so the message need not. */
function causeOf({ message, column }: Failure): string {
  return column ? (message.split("\n")[0] as string).replace(/^.*?line \d+, column \d+: /, "") : message;
}

/** Why the program cannot be made. It is in view whichever tab is chosen. */
export function Problem({ project }: { project: Project }) {
  const obstacle = project.obstacle.value;
  if (!obstacle) {
    return null;
  }
  const step = project.recipe.value.passes[obstacle.depth - 1];
  const context = step ? `${nameOfStep(step)}: ` : obstacle.ofSizes ? "With the typed size, " : "";
  return (
    <div class="message problem" role="alert">
      <CircleAlert size={15} />
      <p>{context + causeOf(obstacle)}</p>
      {step && !(rulesIn(step) !== undefined && obstacle.line) ? (
        <button type="button" class="link" onClick={() => showTab("passes")}>
          Go to the step
        </button>
      ) : (
        <LineLink project={project} failure={obstacle} depth={obstacle.depth} />
      )}
    </div>
  );
}
