import { Play } from "lucide-preact";
import { learningRate } from "../engine/execute.ts";
import type { Stage } from "../engine/recipe.ts";
import { hasCollectives } from "../program/roles.ts";
import { Message, Section, Segments } from "../shell/controls.tsx";
import { runShown } from "../state/actions.ts";
import type { Project } from "../state/project.ts";
import { maxRanks, type Outcome, type RunState, type Source } from "../state/run.ts";
import { TensorView } from "../tensor/TensorView.tsx";
import { Answer } from "./Answer.tsx";
import { ArraysInput, PictureInput, RandomInput, TypedInput } from "./Inputs.tsx";
import { Times } from "./Times.tsx";

const fields = { picture: PictureInput, arrays: ArraysInput, typed: TypedInput, random: RandomInput };
const sources: [Source, string][] = [
  ["picture", "Picture"],
  ["arrays", ".npz"],
  ["typed", "Typed"],
  ["random", "Random"],
];
const noTask = { message: "This model has no .yml file that says what it does. Choose its task above." };

function Ranks({ run }: { run: RunState }) {
  return (
    <label>
      Ranks
      <select
        value={run.ranks.value}
        onChange={({ currentTarget }) => {
          run.ranks.value = Number(currentTarget.value);
        }}
      >
        {Array.from({ length: maxRanks }, (_, i) => (
          <option value={i + 1}>{i + 1}</option>
        ))}
      </select>
    </label>
  );
}

function Setup({ project, stage }: { project: Project; stage: Stage }) {
  const { run } = project;
  const source = run.sourceFor(stage);
  const Fields = fields[source];
  const choose = (chosen: Source) => {
    run.source.value = chosen;
  };
  return (
    <Section title="Input" aside={<Segments label="Source" choices={sources} value={source} onChange={choose} />}>
      <Fields run={run} stage={stage} />
      <div class="fields">
        {hasCollectives(stage) && <Ranks run={run} />}
        <button
          type="button"
          class="primary"
          title="Run (Ctrl+Enter)"
          disabled={!run.isReady(stage)}
          onClick={runShown}
        >
          <Play size={14} /> Run
        </button>
      </div>
    </Section>
  );
}

function Report({ project, outcome }: { project: Project; outcome: Outcome }) {
  const { stage, picture, seen, results, times, failure, stopped } = outcome;
  const current = stage === project.runnable.value;
  return (
    <div class={current ? "report" : "report stale"}>
      {!current && <p class="hint">This run was of another version of the program.</p>}
      {failure && <Message failure={failure.code === "no-task" ? noTask : failure} />}
      {stopped && <p class="hint">The run was stopped.</p>}
      {picture && seen && <Answer file={picture} seen={seen} />}
      {results && (
        <Section title="Outputs" aside={<small>Click a shape in the graph for any other tensor</small>}>
          {results.outputs.map((output) => (
            <TensorView {...output} />
          ))}
        </Section>
      )}
      {results && results.tables.length > 0 && (
        <Section title="Tables" aside={<small>{`From zero, by SGD at a rate of ${learningRate}`}</small>}>
          {results.tables.map((entry) => (
            <TensorView {...entry} />
          ))}
        </Section>
      )}
      {current && times && <Times project={project} stage={stage} times={times} />}
    </div>
  );
}

/** Chooses inputs, runs, and shows what came out. */
export function RunPane({ project }: { project: Project }) {
  const [stage, outcome] = [project.runnable.value, project.run.outcome.value];
  return (
    <div class="scroll">
      {stage ? <Setup project={project} stage={stage} /> : <p class="hint">There is no program to run yet.</p>}
      {stage && !outcome && <p class="hint">A run shows its answer here, and each op's time in the graph.</p>}
      {outcome && <Report project={project} outcome={outcome} />}
    </div>
  );
}
