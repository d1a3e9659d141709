// What the program itself says of an op or a value.
import type { Op } from "paddle-pir";
import type { Stage } from "../engine/recipe.ts";
import { operandName, signatureOf } from "../program/catalog.ts";
import { formatType, nameOf } from "../program/format.ts";
import { isBookkeeping, type SymbolicValue, shortName, untyped } from "../program/ops.ts";
import { type Fact, Facts, Section } from "../shell/controls.tsx";
import { indexOf, type Project } from "../state/project.ts";

interface Props {
  project: Project;
  stage: Stage;
}

function Jump({ project, stage, op, value, text }: Props & { op: Op; value?: string; text: string }) {
  const select = () => {
    project.selection.value = { depth: stage.depth, op: op.id, value, from: "elsewhere" };
  };
  return (
    <button type="button" class="link" onClick={select}>
      {text}
    </button>
  );
}

function ValueLink({ label, ...props }: Props & { label: string | null }) {
  const definition = indexOf(props.stage).definition(label);
  if (!definition) {
    return <small>absent</small>;
  }
  const { op, value } = definition;
  const target = op.parameter === undefined ? value.label : undefined;
  return (
    <>
      <Jump {...props} op={op} value={target} text={op.parameter ?? nameOf(value)} />{" "}
      <small>{value.constant && target ? value.constant : formatType(value)}</small>
    </>
  );
}

function Listed({ title, facts }: { title: string; facts: Fact[] }) {
  return facts.length === 0 ? null : (
    <Section title={title}>
      <Facts facts={facts} />
    </Section>
  );
}

export function OpDetails({ op, ...props }: Props & { op: Op }) {
  const signature = signatureOf(op.name);
  const link = (label: string | null) => <ValueLink {...props} label={label} />;
  const attributes = Object.entries(op.attrs)
    .sort(([a], [b]) => Number(isBookkeeping(a)) - Number(isBookkeeping(b)))
    .map(([name, text]) => ({ name, shown: untyped(text), text }));
  return (
    <>
      {signature && <p class="signature">{signature.text}</p>}
      <Listed
        title="Operands"
        facts={op.operands.map((label, i) => [operandName(op.name, i) ?? String(i), link(label)])}
      />
      <Listed
        title="Results"
        facts={op.results.map(({ label }, i) => [
          signature?.results[i] ?? signature?.results.at(-1) ?? String(i),
          link(label),
        ])}
      />
      <Listed
        title="Attributes"
        facts={attributes.map(({ name, shown, text }) => [
          name,
          isBookkeeping(name) ? <small>{shown}</small> : <span title={text}>{shown}</span>,
        ])}
      />
    </>
  );
}

export function ValueDetails({ op, value, ...props }: Props & { op: Op; value: SymbolicValue }) {
  const link = (op: Op) => (
    <>
      <Jump {...props} op={op} text={shortName(op.name)} /> <small>{`line ${op.line}`}</small>
    </>
  );
  const users = indexOf(props.stage).users(value.label);
  return (
    <>
      <p class="signature">{value.constant ? `${value.type} = ${value.constant}` : value.type}</p>
      <Listed title="Dimensions" facts={value.dims?.map((formula, axis) => [`axis ${axis}`, formula]) ?? []} />
      <Listed title="Flow" facts={[["from", link(op)], ...users.map((user): Fact => ["to", link(user)])]} />
    </>
  );
}
