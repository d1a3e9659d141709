import { useMemo } from "preact/hooks";
import type { Stage } from "../engine/recipe.ts";
import { Stepper, titleOf } from "../passes/Stepper.tsx";
import { opsOf } from "../program/change.ts";
import { count, formatTime } from "../program/format.ts";
import { indexOf, type Project } from "../state/project.ts";
import { comparing } from "../state/workspace.ts";
import { Graph } from "./Graph.tsx";
import { range } from "./range.ts";
import { Search } from "./Search.tsx";
import { Sizes } from "./Sizes.tsx";

interface Props {
  project: Project;
  stage: Stage;
}

function Side({ project, stage, diff, kind }: Props & { diff: Stage["diff"]; kind: "added" | "removed" }) {
  const marked = useMemo(() => ({ kind, ops: opsOf(diff ?? [], kind) }), [diff, kind]);
  const label = kind === "added" ? "After" : "Before";
  return (
    <section class="side">
      <h2>
        {label}
        <span class={kind}>{`${count(marked.ops.size, "op")} ${kind}`}</span>
      </h2>
      <Graph project={project} stage={stage} paint={{ marked }} label={label} />
    </section>
  );
}

function Legend({ times }: { times: Map<number, number> }) {
  return (
    <div class="legend">
      0<i />
      {formatTime(range([0, ...times.values()])[1])}
    </div>
  );
}

function Graphs({ project, stage }: Props) {
  const before = project.stageAt(stage.depth - 1);
  if (comparing.value && before && stage.diff) {
    return (
      <>
        <Side project={project} stage={before} diff={stage.diff} kind="removed" />
        <Side project={project} stage={stage} diff={stage.diff} kind="added" />
      </>
    );
  }
  const outcome = project.run.outcome.value;
  const times = outcome?.setup.stage === stage && project.run.showsTimes.value ? outcome.times : undefined;
  return (
    <>
      <Graph project={project} stage={stage} paint={{ times }} />
      {times && <Legend times={times} />}
    </>
  );
}

function Status({ stage }: Pick<Props, "stage">) {
  const unsupported = Object.entries(stage.unsupported);
  return (
    <p class="status">
      {count(indexOf(stage).ops.length, "op")}
      <span class="wide">{stage.depth > 0 ? ` after ${titleOf(stage)}` : ` · ${stage.format}`}</span>
      {stage.lacksWeights && <span class="warning"> · no weights: drop its .pdiparams here</span>}
      {unsupported.length > 0 && (
        <span class="warning" title={unsupported.map(([op, reason]) => `${op}: ${reason}`).join("\n")}>
          {` · cannot run ${unsupported.map(([op]) => op).join(", ")}`}
        </span>
      )}
    </p>
  );
}

/** The graph of the stage that is shown, or the graphs before and after its step. */
export function GraphPane({ project }: Pick<Props, "project">) {
  const [stage, source, obstacle] = [project.stage.value, project.stageAt(0), project.obstacle.value];
  if (!stage || !source) {
    return <section class="graph-pane blank">The graph appears once the text is a program.</section>;
  }
  return (
    <section class="graph-pane">
      <div class="toolbar">
        <Sizes project={project} source={source} />
        <Search project={project} stage={stage} />
      </div>
      {stage.constraints?.[0] && <p class="constraints">{`Sizes that it takes: ${stage.constraints.join(". ")}.`}</p>}
      <div class={obstacle?.depth === 0 ? "graphs stale" : "graphs"}>
        <Graphs project={project} stage={stage} />
      </div>
      <footer>
        <Status stage={stage} />
        {project.stages.value.length > 1 && <Stepper project={project} stage={stage} />}
      </footer>
    </section>
  );
}
