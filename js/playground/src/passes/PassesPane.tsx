import { Plus } from "lucide-preact";
import { differentiate, nameOfStep, rulesStep } from "../engine/recipe.ts";
import { catalog } from "../program/catalog.ts";
import { Section } from "../shell/controls.tsx";
import { Menu } from "../shell/Menu.tsx";
import type { Project } from "../state/project.ts";
import { Diff } from "./Diff.tsx";
import { Pipeline } from "./Pipeline.tsx";
import { Rules } from "./Rules.tsx";
import { titleOf } from "./Stepper.tsx";
import starter from "./starter.rules";

const purposes = new Map(
  Object.entries({
    optimize: "All that a session does before it runs",
    decompose: "Rewrites ops into primitives",
    differentiate: "Replaces the program by its gradient",
    rules: "Rewrite rules that you type",
    functionalize: "Makes in-place ops plain",
    dce: "Removes ops that nothing reads",
    expand: "Decomposes only the ops that have no kernel",
    fold: "Computes ops on constants",
    simplify: "Drops copies, idle casts and dropout",
    layout: "Runs convolutions in NHWC",
    "gather-first": "Picks rows before the layers that compute them",
    cse: "Merges ops that compute the same",
    "merge-branches": "Makes one convolution of a sum of two",
    "fold-gates": "Folds squeeze-and-excite into a convolution",
    "prune-loops": "Drops loop variables that nothing reads",
    hoist: "Moves loop-invariant ops out of loops",
    "fuse-rotary": "Makes a rotary embedding one op",
    "narrow-rows": "Computes only the row that is read",
    "fuse-rms-norm": "Makes an RMS norm one op",
    "fuse-attention": "Makes softmax(q·kᵀ)·v one op",
    "append-in-place": "Lets a loop append to its KV cache in place",
    "fuse-epilogue": "Moves biases and activations into matmuls and convolutions",
    "fuse-widening": "Lets layers read weights that are stored in 8 or 16 bits",
    "prune-channels": "Removes channels that the next convolution ignores",
    "sink-upsampling": "Runs a 1×1 convolution before an upsampling",
    "sink-repeats": "Runs a 3×3 convolution once for pixels that are repeated",
    "fuse-elementwise": "Joins chains of element-wise ops",
    fuse: "All the fusions",
    quantize: "Puts matmuls and dense convolutions in int8, after optimize",
  }),
);

/** The steps that are most often wanted come first. */
const offered = new Set(["optimize", "decompose", differentiate, rulesStep(starter), ...catalog.passes]);

function hintFor({ obstacle, depth, stages }: Project): string {
  if (obstacle.value && obstacle.value.depth <= depth.value && depth.value > 0) {
    return "Mend the error to see what this step adds and removes.";
  }
  return `${stages.value.length > 1 ? "Choose a later step" : "Add a pass"} to see what it adds and removes.`;
}

/** Chooses and orders passes, and shows what the one in view did. */
export function PassesPane({ project }: { project: Project }) {
  const stage = project.stage.value;
  const { passes } = project.recipe.value;
  const items = [...offered].map((step) => ({
    title: nameOfStep(step),
    detail: purposes.get(nameOfStep(step)),
    act: () => project.setPasses([...passes, step], passes.length + 1),
  }));
  return (
    <div class="scroll">
      <Section title="Steps" aside={<Menu icon={Plus} label="Add a pass" items={items} />}>
        <Pipeline project={project} />
      </Section>
      <Rules project={project} />
      {stage?.diff ? (
        <Section title={`What ${titleOf(stage)}${stage.depth === 0 && stage.recipe.text ? " and your edits" : ""} did`}>
          <Diff key={stage.depth} project={project} stage={stage} />
        </Section>
      ) : (
        <p class="hint">{hintFor(project)}</p>
      )}
    </div>
  );
}
