import { X } from "lucide-preact";
import { formatTime } from "../program/format.ts";
import { IconButton } from "../shell/controls.tsx";
import { indexOf, type Project } from "../state/project.ts";
import { Intermediate, Weight } from "./Contents.tsx";
import { OpDetails, ValueDetails } from "./Details.tsx";

/** The panel for what is selected. */
export function Inspector({ project }: { project: Project }) {
  const selection = project.selection.value;
  const stage = selection && project.stageAt(selection.depth);
  const op = stage && indexOf(stage).ops[selection.op];
  if (!op) {
    return null;
  }
  const value = indexOf(stage).definition(selection.value)?.value;
  const shown = value ?? op.results[0];
  const outcome = project.run.outcome.value;
  const ms = outcome?.setup.stage === stage && !value ? outcome.times?.get(op.id) : undefined;
  const close = () => {
    project.selection.value = undefined;
  };
  const details = value ? (
    <ValueDetails {...{ project, stage, op, value }} />
  ) : (
    <OpDetails {...{ project, stage, op }} />
  );
  return (
    <aside class="inspector" aria-label="Inspector">
      <header>
        <h2>{value ? [value.label, value.name].join(" ") : (op.parameter ?? op.name)}</h2>
        {ms !== undefined && <small>{formatTime(ms)}</small>}
        <IconButton icon={X} label="Close the inspector" hint="Esc" onClick={close} />
      </header>
      <div class="scroll" key={`${stage.depth} ${op.id} ${shown?.label}`}>
        {op.parameter !== undefined && <Weight stage={stage} name={op.parameter} />}
        {details}
        {op.parameter === undefined && shown?.dtype && stage.depth >= 0 && (
          <Intermediate project={project} stage={stage} value={shown} />
        )}
      </div>
    </aside>
  );
}
