// The elements of a weight, or of a value in the last run.
import type { Value } from "paddle-pir";
import { compiler } from "../engine/client.ts";
import type { Stage } from "../engine/recipe.ts";
import { type Awaited, useAwaited } from "../hooks.ts";
import { Message, Section } from "../shell/controls.tsx";
import { runShown } from "../state/actions.ts";
import type { Project } from "../state/project.ts";
import type { Outcome } from "../state/run.ts";
import { Statistics } from "../tensor/Statistics.tsx";
import type { Summarized } from "../tensor/summary.ts";
import { TensorView } from "../tensor/TensorView.tsx";

/** Fewer elements than this are better read than counted. */
const leastForStatistics = 9;

function Tensors({
  title,
  value: tensors,
  failure,
  always,
}: Awaited<Summarized[]> & { title: string; always?: boolean }) {
  const [only, second] = tensors ?? [];
  return (
    <Section title={title}>
      {failure && <Message failure={failure} />}
      {!failure && !tensors && <p class="hint">Working…</p>}
      {only && !second && (always || only.data.length >= leastForStatistics) && <Statistics tensor={only} />}
      {tensors && <TensorView tensors={tensors} />}
    </Section>
  );
}

export function Weight({ stage, name }: { stage: Stage; name: string }) {
  const read = async () => [
    await compiler.use({ label: `Reading ${name}` }, (engine) => engine.weight(stage.recipe, name)),
  ];
  return <Tensors title="Weight" always {...useAwaited(read, [stage, name])} />;
}

function Fetched({ project, outcome, label }: { project: Project; outcome: Outcome; label: string }) {
  const fetch = async () => (await project.run.fetch(outcome, label)).tensors;
  return <Tensors title={`${label} in the last run`} {...useAwaited(fetch, [outcome.feeds, label])} />;
}

export function Intermediate({ project, stage, value }: { project: Project; stage: Stage; value: Value }) {
  const outcome = project.run.outcome.value;
  if (outcome?.stage === stage && outcome.feeds) {
    return <Fetched project={project} outcome={outcome} label={value.label} />;
  }
  if (outcome?.stage === stage && outcome.seen) {
    return <p class="hint">{`OCR keeps no tensors. Run with another task to see what ${value.label} holds.`}</p>;
  }
  return (
    <p class="hint">
      <button type="button" class="link" onClick={runShown}>
        Run the program
      </button>
      {` to see what ${value.label} holds.`}
    </p>
  );
}
