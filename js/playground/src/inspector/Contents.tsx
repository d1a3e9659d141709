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
import type { Outcome } from "../state/run.ts";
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
function Tensors({ tensors }: { tensors: Summarized[] }) {
  const [only, second] = tensors;
  return (
    <>
      {only && !second && only.data.length >= leastForStatistics && <Statistics tensor={only} />}
      <TensorView tensors={tensors} />
    </>
  );
}

function Turns({ tensors, times }: History) {
  const [turn, setTurn] = useState(0);
  const tensor = tensors[turn];
  if (!tensor) {
    return <p class="hint">The run never came this way.</p>;
  }
  const text = `turn ${turn + 1} of ${times.toLocaleString("en")}`;
  return (
    <>
      {times > 1 && <Slider label="Turn" text={text} count={tensors.length} value={turn} onChange={setTurn} />}
      {times > tensors.length && <p class="hint">{`The first ${tensors.length.toLocaleString("en")} are kept.`}</p>}
      <Tensors tensors={[tensor]} />
    </>
  );
}

export function Weight({ stage, name }: { stage: Stage; name: string }) {
  const read = () => compiler.use({ label: `Reading ${name}` }, (engine) => engine.weight(stage.recipe, name));
  const show = (tensor: Summarized) => (
    <>
      <Statistics tensor={tensor} />
      <TensorView tensors={[tensor]} />
    </>
  );
  return <Pending title="Weight" show={show} {...useAwaited(read, [stage, name])} />;
}

interface RunProps {
  project: Project;
  outcome: Outcome;
  label: string;
  title: string;
}

function Fetched({ project, outcome, label, title }: RunProps) {
  const result = useAwaited(() => project.run.fetch(outcome, label), [outcome.feeds, label]);
  return <Pending title={title} show={({ tensors }) => <Tensors tensors={tensors} />} {...result} />;
}

function Watched({ project, outcome, label, title }: RunProps) {
  const history = useAwaited(() => project.run.watch(outcome, label), [outcome.feeds, label]);
  return <Pending title={title} show={(seen) => <Turns key={seen} {...seen} />} {...history} />;
}

/** What a value held in the last run, or how to find out. */
export function Intermediate({ project, stage, value }: { project: Project; stage: Stage; value: Value }) {
  const outcome = project.run.outcome.value;
  const name = value.name ? `%${value.name}` : value.label;
  const inRegion = indexOf(stage).isInRegion(value.label);
  if (inRegion && hasCollectives(stage)) {
    return <p class="hint">{`On ranks, nothing inside a region can be watched. Yield ${name} to see it.`}</p>;
  }
  if (outcome?.stage === stage && outcome.feeds) {
    const Shown = inRegion ? Watched : Fetched;
    return <Shown project={project} outcome={outcome} label={value.label} title={`${name} in the last run`} />;
  }
  if (outcome?.stage === stage && outcome.seen) {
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
