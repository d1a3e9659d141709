import type { Op } from "paddle-pir";
import type { Stage } from "../engine/recipe.ts";
import { formatPercent, formatTime, nameOf } from "../program/format.ts";
import { shortName } from "../program/ops.ts";
import { Bar, Section } from "../shell/controls.tsx";
import { indexOf, type Project } from "../state/project.ts";
import { isPhone, showTab } from "../state/workspace.ts";

const listed = 8;

function describe({ name, results: [first] }: Op): string {
  return first ? `${shortName(name)} → ${nameOf(first)}` : shortName(name);
}

/** The slowest ops of a run. */
export function Times({ project, stage, times }: { project: Project; stage: Stage; times: Map<number, number> }) {
  const slowest = [...times].sort(([, a], [, b]) => b - a);
  const total = slowest.reduce((sum, [, ms]) => sum + ms, 0);
  const { showsTimes } = project.run;
  const toggle = (
    <label class="check">
      <input
        type="checkbox"
        checked={showsTimes}
        onChange={({ currentTarget }) => {
          showsTimes.value = currentTarget.checked;
        }}
      />
      Colour the graph
    </label>
  );
  return (
    <Section title="Time" aside={toggle}>
      <p class="hint">{`${formatTime(total)} for the ops as they stand, with nothing folded or fused.`}</p>
      <ul class="findings">
        {slowest.slice(0, listed).map(([id, ms]) => {
          const select = () => {
            project.selection.value = { depth: stage.depth, op: id, from: "elsewhere" };
            if (isPhone.peek()) {
              showTab("graph");
            }
          };
          return (
            <li>
              <button type="button" onClick={select}>
                <Bar
                  name={describe(indexOf(stage).ops[id] as Op)}
                  figure={`${formatTime(ms)} · ${formatPercent(ms / (total || 1))}`}
                  share={ms / (slowest[0]?.[1] || 1)}
                  colour="var(--heat)"
                />
              </button>
            </li>
          );
        })}
      </ul>
    </Section>
  );
}
