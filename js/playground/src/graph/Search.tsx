import { Search as Lens } from "lucide-preact";
import type { Op } from "paddle-pir";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Stage } from "../engine/recipe.ts";
import { count, formatType, nameOf } from "../program/format.ts";
import { shortName } from "../program/ops.ts";
import { indexOf, type Project } from "../state/project.ts";

const maxListed = 100;

function wordsOf({ name, results, attrs, parameter }: Op): string {
  const values = results.flatMap((value) => [value.label, value.name, value.type, formatType(value)]);
  return [name, parameter, attrs.name, attrs.struct_name, ...values].join(" ").toLowerCase();
}

/** Returns the ops that fit every word, those with it in their own name first. */
function search(ops: Op[], query: string): Op[] {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  const found = words.length === 0 ? [] : ops.filter((op) => words.every((word) => wordsOf(op).includes(word)));
  const rank = (op: Op) =>
    op.results.some(({ label }) => label === words[0]) ? 0 : op.name.includes(words[0] ?? "") ? 1 : 2;
  return found.sort((a, b) => rank(a) - rank(b));
}

function describe({ parameter, results: [first] }: Op): string {
  return parameter ?? (first ? `${nameOf(first)}  ${formatType(first)}` : "");
}

/** Finds ops by name, value, parameter or type. */
export function Search({ project, stage }: { project: Project; stage: Stage }) {
  const [query, setQuery] = useState("");
  const [active, setActive] = useState(0);
  const list = useRef<HTMLDivElement>(null);
  const found = useMemo(() => search(indexOf(stage).ops, query), [stage, query]);
  const listed = found.slice(0, maxListed);
  useEffect(() => {
    list.current?.children[active]?.scrollIntoView({ block: "nearest" });
  }, [active]);

  const go = (op: Op | undefined) => {
    if (op) {
      project.selection.value = { depth: stage.depth, op: op.id, from: "elsewhere" };
      [...document.querySelectorAll<HTMLElement>(".viewport")].at(-1)?.focus();
    }
  };
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.key === "ArrowDown" || event.key === "ArrowUp") {
      event.preventDefault();
      setActive((active + (event.key === "ArrowUp" ? listed.length - 1 : 1)) % Math.max(listed.length, 1));
    } else if (event.key === "Enter") {
      go(listed[active]);
    }
  };

  return (
    <search class="search">
      <Lens size={14} />
      <input
        id="search"
        type="search"
        placeholder="Find an op  /"
        aria-label="Find an op"
        autocomplete="off"
        spellcheck={false}
        value={query}
        onInput={({ currentTarget }) => {
          setQuery(currentTarget.value);
          setActive(0);
        }}
        onKeyDown={onKeyDown}
      />
      {query.trim() && (
        <div class="popup">
          <div ref={list} role="listbox" aria-label="Ops found">
            {listed.map((op, i) => (
              <button
                type="button"
                role="option"
                aria-selected={i === active}
                tabIndex={-1}
                onPointerDown={(event) => event.preventDefault()}
                onClick={() => go(op)}
              >
                <code>{shortName(op.name)}</code>
                <small>{describe(op)}</small>
              </button>
            ))}
          </div>
          <p>{found.length > 0 ? count(found.length, "op") : "Nothing fits"}</p>
        </div>
      )}
    </search>
  );
}
