import { signal } from "@preact/signals";
import { Code, Layers, type LucideIcon, Play, Workflow } from "lucide-preact";
import { TextPane } from "../editor/TextPane.tsx";
import { GraphPane } from "../graph/GraphPane.tsx";
import { Inspector } from "../inspector/Inspector.tsx";
import { PassesPane } from "../passes/PassesPane.tsx";
import { Parsed } from "../run/Parsed.tsx";
import { RunPane } from "../run/RunPane.tsx";
import type { Project } from "../state/project.ts";
import { isPhone, showTab, type Tab, tab } from "../state/workspace.ts";
import { Problem } from "./Problem.tsx";
import { Splitter } from "./Splitter.tsx";

const tabs: [Tab, string, LucideIcon][] = [
  ["graph", "Graph", Workflow],
  ["text", "Text", Code],
  ["passes", "Passes", Layers],
  ["run", "Run", Play],
];

const leastWidth = 320;
const paneWidth = signal(Math.max(Math.round(innerWidth * 0.36), 420));

function resize(width: number): void {
  paneWidth.value = Math.max(Math.min(width, innerWidth - leastWidth), leastWidth);
}

/** An open model: the text, passes or run, the graph, and the inspector. */
export function Workspace({ project }: { project: Project }) {
  const shown = tab.value === "graph" && !isPhone.value ? "text" : tab.value;
  const finding =
    shown === "run" && !isPhone.value ? project.run.outcome.value?.findings?.[project.run.place.value] : undefined;
  return (
    <main class="workspace" data-tab={shown} style={{ "--pane": `${paneWidth.value}px` }}>
      <div class="tabs" role="tablist">
        {tabs
          .filter(([name]) => name !== "graph" || isPhone.value)
          .map(([name, title, Icon]) => (
            <button type="button" role="tab" aria-selected={name === shown} onClick={() => showTab(name)}>
              <Icon size={15} />
              {title}
            </button>
          ))}
      </div>
      <div class="pane" role="tabpanel" aria-label="Text" hidden={shown !== "text"}>
        <TextPane project={project} />
      </div>
      <div class="pane" role="tabpanel" aria-label="Passes" hidden={shown !== "passes"}>
        <PassesPane project={project} />
      </div>
      <div class="pane" role="tabpanel" aria-label="Run" hidden={shown !== "run"}>
        <RunPane project={project} />
      </div>
      <Problem project={project} />
      <Splitter at={paneWidth.value} onMove={resize} />
      <GraphPane project={project} />
      {finding?.seen?.blocks && <Parsed key={finding} image={finding.image} seen={finding.seen} />}
      <Inspector project={project} />
    </main>
  );
}
