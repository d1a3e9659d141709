// Paddle puts the same few attributes on nearly every op. They are folded away until they are clicked.
import type { Extension, Range } from "@codemirror/state";
import { Decoration, type EditorView, ViewPlugin, type ViewUpdate, WidgetType } from "@codemirror/view";
import { isBookkeeping } from "../program/ops.ts";

/** An attribute as pir prints it, with the comma after it. */
const attribute = /(?<=[{,])(\w+):(?:"(?:[^"\\]|\\.)*"|\[[^\]]*\]|\([^)]*\)|[^,}"[( ])+,?/g;

class Ellipsis extends WidgetType {
  override eq(): boolean {
    return true;
  }

  toDOM(view: EditorView): HTMLElement {
    const element = Object.assign(document.createElement("span"), {
      className: "folded",
      textContent: "…",
      title: "Show Paddle's bookkeeping",
    });
    element.onmousedown = (event) => {
      event.preventDefault();
      view.dispatch({ selection: { anchor: view.posAtDOM(element) + 1 }, userEvent: "select" });
      view.focus();
    };
    return element;
  }
}

const ellipsis = Decoration.replace({ widget: new Ellipsis() });

function foldsIn({ state, viewport }: EditorView) {
  const runs: { from: number; to: number }[] = [];
  for (const match of state.sliceDoc(viewport.from, viewport.to).matchAll(attribute)) {
    const from = viewport.from + match.index;
    if (isBookkeeping(match[1] as string) && !match[0].includes("\n")) {
      const start = runs.at(-1)?.to === from ? (runs.pop()?.from as number) : from;
      runs.push({ from: start, to: from + match[0].length });
    }
  }
  const { head } = state.selection.main;
  const folded = runs.filter(({ from, to }) => head < from || head > to);
  return Decoration.set(folded.map(({ from, to }): Range<Decoration> => ellipsis.range(from, to)));
}

export const quietAttributes: Extension = ViewPlugin.define(
  (view) => ({
    folds: foldsIn(view),
    update({ view, docChanged, viewportChanged, selectionSet }: ViewUpdate) {
      if (docChanged || viewportChanged || selectionSet) {
        this.folds = foldsIn(view);
      }
    },
  }),
  { decorations: ({ folds }) => folds },
);
