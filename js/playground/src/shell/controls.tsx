// The small things that every pane is made of.
import { CircleAlert, type LucideIcon } from "lucide-preact";
import type { ComponentChildren } from "preact";
import type { Failure } from "../engine/client.ts";

interface IconButtonProps {
  icon: LucideIcon;
  label: string;
  /** The key that does the same. */
  hint?: string;
  disabled?: boolean;
  onClick(): void;
}

export function IconButton({ icon: Icon, label, hint, ...button }: IconButtonProps) {
  return (
    <button type="button" class="icon" aria-label={label} title={hint ? `${label} (${hint})` : label} {...button}>
      <Icon size={16} />
    </button>
  );
}

export function Message({ failure, children }: { failure: Failure; children?: ComponentChildren }) {
  return (
    <div class="message" role="alert">
      <CircleAlert size={15} />
      <p>{failure.column ? failure.message.split("\n")[0] : failure.message}</p>
      {children}
    </div>
  );
}

interface SegmentsProps<T> {
  label: string;
  choices: [value: T, text: string][];
  value: T;
  onChange(value: T): void;
}

/** Buttons of which one is pressed. */
export function Segments<T>({ label, choices, value, onChange }: SegmentsProps<T>) {
  return (
    <fieldset class="segments" aria-label={label}>
      {choices.map(([choice, text]) => (
        <button type="button" aria-pressed={choice === value} onClick={() => onChange(choice)}>
          {text}
        </button>
      ))}
    </fieldset>
  );
}

interface SliderProps {
  label: string;
  /** Says which is chosen. */
  text: string;
  count: number;
  value: number;
  onChange(value: number): void;
}

/** Chooses one of `count` things, by its place. */
export function Slider({ label, text, count, value, onChange }: SliderProps) {
  return (
    <label class="slider">
      <code>{text}</code>
      <input
        type="range"
        aria-label={label}
        max={count - 1}
        value={value}
        onInput={({ currentTarget }) => onChange(currentTarget.valueAsNumber)}
      />
    </label>
  );
}

export function Section({
  title,
  aside,
  children,
}: {
  title: string;
  aside?: ComponentChildren;
  children: ComponentChildren;
}) {
  return (
    <section class="section" aria-label={title}>
      <header>
        <h3>{title}</h3>
        {aside}
      </header>
      {children}
    </section>
  );
}

export type Fact = [name: string, value: ComponentChildren];

export function Facts({ facts }: { facts: Fact[] }) {
  return (
    <dl class="facts">
      {facts.map(([name, value]) => (
        <>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </>
      ))}
    </dl>
  );
}

/** A name and a figure, over a bar of the length `share`. */
export function Bar({ name, figure, share, colour }: { name: string; figure: string; share: number; colour?: string }) {
  return (
    <span class="bar" style={{ "--share": Math.min(Math.max(share, 0), 1), "--bar": colour }}>
      <span>{name}</span>
      <small>{figure}</small>
    </span>
  );
}
