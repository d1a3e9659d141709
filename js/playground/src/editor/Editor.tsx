import { acceptCompletion, autocompletion } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { bracketMatching } from "@codemirror/language";
import { search, searchKeymap } from "@codemirror/search";
import { EditorState, type Extension, Transaction } from "@codemirror/state";
import { EditorView, keymap, lineNumbers, type ViewUpdate } from "@codemirror/view";
import { useEffect, useLayoutEffect, useRef } from "preact/hooks";
import { textForm } from "./language.ts";
import { lineOf, type Marks, marks, setMarks } from "./marks.ts";
import { quietAttributes } from "./quiet.ts";

export interface EditorProps extends Marks {
  label?: string;
  text: string;
  /** The line that is at the top to begin with. */
  firstLine?: number;
  /** The line that is scrolled to, whenever this object changes. */
  focus?: { line: number };
  /** The place that the cursor goes to, to type there, whenever this object changes. */
  jump?: { line: number; column?: number };
  /** Without this the text cannot be changed. */
  onEdit?(text: string): void;
  onLine?(line: number): void;
}

const basics: Extension = [
  lineNumbers(),
  history(),
  bracketMatching(),
  search({ top: true }),
  autocompletion({ icons: false }),
  // Ctrl+Enter runs the program.
  keymap.of([
    { key: "Mod-Enter", run: () => true },
    { key: "Tab", run: acceptCompletion },
    ...defaultKeymap,
    ...historyKeymap,
    ...searchKeymap,
  ]),
  EditorView.lineWrapping,
  textForm,
  marks,
  quietAttributes,
];

function scrollToTop(state: EditorState, line: number) {
  return EditorView.scrollIntoView(lineOf(state, line).from, { y: "start" });
}

function report({ docChanged, state, transactions }: ViewUpdate, { onEdit, onLine }: EditorProps): void {
  if (docChanged && !transactions.some((transaction) => transaction.annotation(Transaction.remote))) {
    onEdit?.(state.doc.toString());
  }
  if (transactions.some((transaction) => transaction.isUserEvent("select"))) {
    onLine?.(state.doc.lineAt(state.selection.main.head).number);
  }
}

/** The text form, in CodeMirror. */
export function Editor(props: EditorProps) {
  const { text, selectedLine, failure, focus, jump } = props;
  const host = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView | null>(null);
  const latest = useRef(props);
  latest.current = props;

  useEffect(() => {
    const { label = "Text form", text, firstLine, onEdit } = latest.current;
    const listener = EditorView.updateListener.of((update) => report(update, latest.current));
    const named = EditorView.contentAttributes.of({ "aria-label": label });
    const extensions = [basics, named, listener, EditorState.readOnly.of(!onEdit)];
    const state = EditorState.create({ doc: text, extensions });
    const scrollTo = firstLine ? scrollToTop(state, firstLine) : undefined;
    view.current = new EditorView({ parent: host.current as HTMLElement, state, scrollTo });
    return () => view.current?.destroy();
  }, []);

  useLayoutEffect(() => {
    const editor = view.current;
    if (editor && !editor.state.doc.eq(editor.state.toText(text))) {
      const top = editor.state.doc.lineAt(editor.lineBlockAtHeight(editor.scrollDOM.scrollTop).from).number;
      const annotations = [Transaction.remote.of(true), Transaction.addToHistory.of(false)];
      editor.dispatch({ changes: { from: 0, to: editor.state.doc.length, insert: text }, annotations });
      editor.dispatch({ effects: scrollToTop(editor.state, top) });
    }
  }, [text]);

  useEffect(() => view.current?.dispatch({ effects: setMarks.of({ selectedLine, failure }) }), [selectedLine, failure]);

  useEffect(() => {
    const editor = view.current as EditorView;
    if (focus) {
      const { from } = lineOf(editor.state, focus.line);
      editor.dispatch({ selection: { anchor: from }, effects: EditorView.scrollIntoView(from, { y: "center" }) });
    }
  }, [focus]);

  useEffect(() => {
    const editor = view.current as EditorView;
    if (jump) {
      const { from, to } = lineOf(editor.state, jump.line);
      const anchor = Math.min(from + (jump.column ?? 1) - 1, to);
      editor.dispatch({ selection: { anchor }, effects: EditorView.scrollIntoView(anchor, { y: "center" }) });
      editor.focus();
    }
  }, [jump]);

  return <div class="editor" ref={host} />;
}
