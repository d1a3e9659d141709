import { Download, Play } from "lucide-preact";
import { learningRate } from "../engine/execute.ts";
import { hasCollectives } from "../program/roles.ts";
import { Message, Section, Segments } from "../shell/controls.tsx";
import { Menu } from "../shell/Menu.tsx";
import { LineLink } from "../shell/Problem.tsx";
import { runShown } from "../state/actions.ts";
import { saveArrays } from "../state/downloads.ts";
import { pipeline } from "../state/pipeline.ts";
import type { Project } from "../state/project.ts";
import { isReady, maxRanks, type Outcome, type RunState, type Setup, type Source, sameSetup } from "../state/run.ts";
import { TensorView } from "../tensor/TensorView.tsx";
import { Answer } from "./Answer.tsx";
import { ArraysInput, ImageInput, RandomInput, TypedInput } from "./Inputs.tsx";
import { Times } from "./Times.tsx";

const fields = { image: ImageInput, arrays: ArraysInput, typed: TypedInput, random: RandomInput };
const sources: [Source, string][] = [
  ["image", "Image"],
  ["arrays", "Arrays"],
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

function Input({ project, setup }: { project: Project; setup: Setup }) {
  const [{ run }, { stage, source }] = [project, setup];
  const Fields = fields[source];
  const choose = (chosen: Source) => {
    run.source.value = chosen;
  };
  return (
    <Section title="Input" aside={<Segments label="Source" choices={sources} value={source} onChange={choose} />}>
      <Fields project={project} setup={setup} />
      <div class="fields">
        {hasCollectives(stage) && <Ranks run={run} />}
        <button
          type="button"
          class="primary"
          title="Run (Ctrl+Enter)"
          disabled={!isReady(setup) || project.obstacle.value?.depth === 0}
          onClick={runShown}
        >
          <Play size={14} /> Run
        </button>
      </div>
    </Section>
  );
}

function Tensors({ outcome: { results, feeds = [], findings = [], measured = 0 } }: { outcome: Outcome }) {
  if (!results) {
    return null;
  }
  const inputs = Object.keys(feeds[0] ?? {}).map((name) => ({
    name,
    tensors: feeds.flatMap((given) => given[name] ?? []),
  }));
  const items = Object.entries({ Outputs: results.outputs, Inputs: inputs }).map(([title, arrays]) => ({
    title,
    detail: `${title.toLowerCase()}.npz`,
    act: () => saveArrays(title.toLowerCase(), arrays),
  }));
  const tools = (
    <span class="tools">
      {findings.length > 1 && <small>{findings[measured]?.image.name}</small>}
      <Menu icon={Download} label="Save .npz" items={items} />
    </span>
  );
  return (
    <>
      <Section title="Outputs" aside={tools}>
        {results.outputs.map((output) => (
          <TensorView titled {...output} />
        ))}
        <p class="hint">Click a shape in the graph for any other tensor.</p>
      </Section>
      {results.tables.length > 0 && (
        <Section title="Tables" aside={<small>{`From zero, by SGD at a rate of ${learningRate}`}</small>}>
          {results.tables.map((entry) => (
            <TensorView titled {...entry} />
          ))}
        </Section>
      )}
    </>
  );
}

function Report({ project, outcome, now }: { project: Project; outcome: Outcome; now?: Setup }) {
  const { setup, findings, measured, notes = [], times, failure, stopped } = outcome;
  const place = project.run.place.value;
  const setPlace = (chosen: number) => {
    project.run.place.value = chosen;
  };
  const isSameProgram = setup.stage === now?.stage && project.obstacle.value?.depth !== 0;
  const isCurrent = now && isSameProgram && sameSetup(setup, now);
  return (
    <div class={isCurrent ? "report" : "report stale"}>
      {!isCurrent && (
        <p class="hint">
          {isSameProgram
            ? "This run had other inputs than those above."
            : "This run was of another version of the program."}
        </p>
      )}
      {failure && (
        <Message failure={failure.code === "no-task" ? noTask : failure}>
          {isSameProgram && setup.stage.depth === 0 && !setup.models && (
            <LineLink project={project} failure={failure} />
          )}
        </Message>
      )}
      {stopped && <p class="hint">The run was stopped.</p>}
      {notes.length > 0 && (
        <ul class="notes" aria-label="Notes on the inputs">
          {notes.map((note) => (
            <li>{note}</li>
          ))}
        </ul>
      )}
      {findings && <Answer findings={findings} place={place} onPlace={setPlace} models={setup.models} />}
      {measured !== undefined && measured !== place && findings?.[place]?.seen && (
        <p class="hint">
          <button type="button" class="link" onClick={() => project.run.measure(outcome, place)}>
            Show the tensors and times of this image
          </button>
        </p>
      )}
      <Tensors outcome={outcome} />
      {isSameProgram && times && <Times project={project} stage={setup.stage} times={times} />}
    </div>
  );
}

/** Chooses inputs, runs, and shows what came out. */
export function RunPane({ project }: { project: Project }) {
  const [stage, outcome] = [project.runnable.value, project.run.outcome.value];
  const setup = stage && project.run.setupFor(stage, pipeline.value);
  return (
    <div class="scroll">
      {setup ? <Input project={project} setup={setup} /> : <p class="hint">There is no program to run yet.</p>}
      {setup && !outcome && <p class="hint">A run shows its answer here, and each op's time in the graph.</p>}
      {outcome && <Report project={project} outcome={outcome} now={setup} />}
    </div>
  );
}
