// The elements of a weight, or of a value in the last run.
import type { Value } from "paddle-pir";
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { compiler } from "../engine/client.ts";
import type { Stage } from "../engine/recipe.ts";
import type { History } from "../engine/watch.ts";
import { type Awaited, useAwaited } from "../hooks.ts";
import { hasCollectives } from "../program/roles.ts";
import { Message, Section, Slider } from "../shell/controls.tsx";
import { runShown } from "../state/actions.ts";
import { indexOf, type Project } from "../state/project.ts";
import { type Outcome, usesOCR } from "../state/run.ts";
import { Statistics } from "../tensor/Statistics.tsx";
import type { Summarized } from "../tensor/summary.ts";
import { TensorView } from "../tensor/TensorView.tsx";

/** Fewer elements than this are better read than counted. */
const leastForStatistics = 9;

/** A section whose contents take a while to come. */
function Pending<T>(props: Awaited<T> & { title: string; show(value: T): ComponentChildren }) {
  const { title, value, failure, show } = props;
  return (
    <Section title={title}>
      {failure && <Message failure={failure} />}
      {value ? show(value) : !failure && <p class="hint">Working…</p>}
    </Section>
  );
}

/** A value, as each rank has it. */
function Tensors({ name, tensors }: { name: string; tensors: Summarized[] }) {
  const [only, second] = tensors;
  return (
    <>
      {only && !second && only.data.length >= leastForStatistics && <Statistics tensor={only} />}
      <TensorView name={name} tensors={tensors} />
    </>
  );
}

function Iterations({ name, tensors, times }: History & { name: string }) {
  const [iteration, setIteration] = useState(0);
  const tensor = tensors[iteration];
  if (!tensor) {
    return <p class="hint">The run never came this way.</p>;
  }
  const text = `iteration ${iteration + 1} of ${times.toLocaleString("en")}`;
  return (
    <>
      {times > 1 && (
        <Slider label="Iteration" text={text} count={tensors.length} value={iteration} onChange={setIteration} />
      )}
      {times > tensors.length && <p class="hint">{`The first ${tensors.length.toLocaleString("en")} are kept.`}</p>}
      <Tensors name={name} tensors={[tensor]} />
    </>
  );
}

export function Weight({ stage, name }: { stage: Stage; name: string }) {
  const read = () => compiler.use({ label: `Reading ${name}` }, (engine) => engine.weight(stage.recipe, name));
  const show = (tensor: Summarized) => (
    <>
      <Statistics tensor={tensor} />
      <TensorView name={name} tensors={[tensor]} />
    </>
  );
  return <Pending title="Weight" show={show} {...useAwaited(read, [stage, name])} />;
}

interface RunProps {
  project: Project;
  outcome: Outcome;
  label: string;
  name: string;
  title: string;
}

function Fetched({ project, outcome, label, name, title }: RunProps) {
  const result = useAwaited(() => project.run.fetch(outcome, label), [outcome.feeds, label]);
  return <Pending title={title} show={({ tensors }) => <Tensors name={name} tensors={tensors} />} {...result} />;
}

function Watched({ project, outcome, label, name, title }: RunProps) {
  const history = useAwaited(() => project.run.watch(outcome, label), [outcome.feeds, label]);
  return <Pending title={title} show={(seen) => <Iterations key={seen} name={name} {...seen} />} {...history} />;
}

/** What a value held in the last run, or how to find out. */
export function Intermediate({ project, stage, value }: { project: Project; stage: Stage; value: Value }) {
  const outcome = project.run.outcome.value;
  const name = value.name ? `%${value.name}` : value.label;
  const inRegion = indexOf(stage).isInRegion(value.label);
  if (inRegion && hasCollectives(stage)) {
    return <p class="hint">{`On ranks, nothing inside a region can be watched. Yield ${name} to see it.`}</p>;
  }
  if (outcome?.setup.stage === stage && outcome.feeds) {
    const { label } = value;
    const { results, failure, stopped } = outcome;
    if (!results && !failure && !stopped) {
      return <p class="hint">Running…</p>; // only the results tell whether it is random
    }
    const isRedrawn = results?.drawn?.has(label) && !results.drawn.get(label);
    const title = isRedrawn ? `${name} in a new run, with other random numbers` : `${name} in the last run`;
    const Shown = inRegion ? Watched : Fetched;
    return <Shown {...{ project, outcome, label, title }} name={value.name ?? label} />;
  }
  if (outcome?.setup.stage === stage && usesOCR(outcome.setup.task)) {
    return <p class="hint">{`OCR keeps no tensors. Run with another task to see what ${name} holds.`}</p>;
  }
  return (
    <p class="hint">
      <button type="button" class="link" onClick={runShown}>
        Run the program
      </button>
      {` to see what ${name} holds.`}
    </p>
  );
}
