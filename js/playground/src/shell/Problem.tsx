import { CircleAlert } from "lucide-preact";
import type { Failure } from "../engine/client.ts";
import type { Project } from "../state/project.ts";
import { showTab } from "../state/workspace.ts";

/** Leads to the line of the source that a failure speaks of. */
export function LineLink({ project, failure: { line, column } }: { project: Project; failure: Failure }) {
  const go = () => {
    project.show(0);
    showTab("text");
    project.jump.value = line ? { line, column } : undefined;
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
  const context = step ? `${step}: ` : obstacle.ofSizes ? "With the typed size, " : "";
  return (
    <div class="message problem" role="alert">
      <CircleAlert size={15} />
      <p>{context + causeOf(obstacle)}</p>
      {step ? (
        <button type="button" class="link" onClick={() => showTab("passes")}>
          Go to the step
        </button>
      ) : (
        <LineLink project={project} failure={obstacle} />
      )}
    </div>
  );
}
