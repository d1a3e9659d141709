// What the page marks in the text: the selected op's line, and the place of an error.
import { type EditorState, type Range, StateEffect, StateField } from "@codemirror/state";
import { Decoration, type DecorationSet, EditorView } from "@codemirror/view";
import type { Failure } from "../engine/client.ts";

export interface Marks {
  selectedLine?: number;
  failure?: Failure;
}

/** Returns the line with a number, or the nearest that there is. */
export function lineOf({ doc }: EditorState, number: number) {
  return doc.line(Math.min(Math.max(number, 1), doc.lines));
}

function errorMarks(state: EditorState, { line: number, column }: Failure): Range<Decoration>[] {
  if (!number) {
    return [];
  }
  const line = lineOf(state, number);
  const marks = [Decoration.line({ class: "error-line" }).range(line.from)];
  const token = column ? /^[%"]?[\w.]+"?|^\S/.exec(line.text.slice(column - 1))?.[0] : undefined;
  if (column && token) {
    const from = line.from + column - 1;
    marks.push(Decoration.mark({ class: "error-token" }).range(from, from + token.length));
  }
  return marks;
}

export const setMarks = StateEffect.define<Marks>();

export const marks = StateField.define<DecorationSet>({
  create: () => Decoration.none,
  update(shown, { effects, changes, state }) {
    const wanted = effects.findLast((effect) => effect.is(setMarks))?.value as Marks | undefined;
    if (!wanted) {
      return shown.map(changes);
    }
    const { selectedLine, failure } = wanted;
    const selected = selectedLine
      ? [Decoration.line({ class: "selected-line" }).range(lineOf(state, selectedLine).from)]
      : [];
    return Decoration.set([...selected, ...(failure ? errorMarks(state, failure) : [])], true);
  },
  provide: (field) => EditorView.decorations.from(field),
});
