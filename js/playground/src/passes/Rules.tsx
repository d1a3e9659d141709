import { LazyEditor } from "../editor/TextPane.tsx";
import { rulesIn } from "../engine/recipe.ts";
import { count } from "../program/format.ts";
import { Facts, Section } from "../shell/controls.tsx";
import type { Project } from "../state/project.ts";

/** The text of the step that is chosen, if that is a set of rewrite rules, and how often each applied. */
export function Rules({ project }: { project: Project }) {
  const [depth, obstacle, jump] = [project.depth.value, project.obstacle.value, project.jump.value];
  const text = rulesIn(project.recipe.value.passes[depth - 1]);
  if (text === undefined) {
    return null;
  }
  const counts = Object.entries(project.stageAt(depth)?.applied ?? {});
  return (
    <Section title="Rules">
      <div class="text rules">
        <LazyEditor
          key={depth}
          label="Rules"
          text={text}
          failure={obstacle?.depth === depth ? obstacle : undefined}
          jump={jump?.depth === depth ? jump : undefined}
          onEdit={(text) => project.editRules(depth, text)}
        />
      </div>
      <Facts facts={counts.map(([rule, n]) => [rule, n > 0 ? `applied ${count(n, "time")}` : "matched nothing"])} />
    </Section>
  );
}
