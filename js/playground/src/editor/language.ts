import type { Completion, CompletionContext, CompletionResult } from "@codemirror/autocomplete";
import { HighlightStyle, LanguageSupport, StreamLanguage, syntaxHighlighting } from "@codemirror/language";
import { tags } from "@lezer/highlight";
import { catalog } from "../program/catalog.ts";
import { shortName } from "../program/ops.ts";

/** The first pattern that fits names a token. */
const tokens: [RegExp, string | null][] = [
  [/^(#|\/\/).*/, "comment"],
  [/^"[\w.]+"(?=\s*\()/, "keyword"],
  [/^"([^"\\]|\\.)*"?/, "string"],
  [/^%[\w.@]+/, "variableName"],
  [/^(tensor_array|tensor)<[^<>]*>|^<<NULL \w+>>|^vec\b/, "typeName"],
  [/^\([A-Z]\w+\)/, "meta"],
  [/^\$\w+/, "variableName"],
  [/^(rule|match|where|replace|and|or|not)\b(?!:)/, "typeName"],
  [/^\w+(?=:)/, "propertyName"],
  [/^->/, "punctuation"],
  [/^-?(\d[\d.]*(e[-+]?\d+)?|inf\b|nan\b)|^(true|false)\b/, "number"],
  [/^\w+/, null],
  [/^\S/, "punctuation"],
];

const highlighting = HighlightStyle.define([
  { tag: tags.comment, class: "token-comment" },
  { tag: tags.keyword, class: "token-op" },
  { tag: tags.string, class: "token-string" },
  { tag: tags.variableName, class: "token-value" },
  { tag: tags.typeName, class: "token-type" },
  { tag: tags.number, class: "token-number" },
  { tag: [tags.meta, tags.propertyName, tags.punctuation], class: "token-quiet" },
]);

/** Completes the name of an op, whether or not its quote has been typed. */
function completeOp(context: CompletionContext): CompletionResult | null {
  const line = context.state.doc.lineAt(context.pos);
  const [, quote, typed] = /^(?:[^={#/]*=)?\s*("?)([\w.]*)$/.exec(line.text.slice(0, context.pos - line.from)) ?? [];
  if (typed === undefined || !(quote || typed || context.explicit)) {
    return null;
  }
  const closed = context.state.sliceDoc(context.pos, context.pos + 1) === '"';
  const options = catalog.signatures.map(({ name, text, operands }): Completion => {
    const label = typed.startsWith("pd_op.") ? name : shortName(name);
    const boost = name.endsWith("_grad") ? -1 : 0;
    return {
      label,
      boost,
      detail: operands.join(", "),
      info: text,
      apply: (quote ? "" : '"') + label + (closed ? "" : '"'),
    };
  });
  return { from: context.pos - typed.length, options, validFor: /^\w*$/ };
}

const language = StreamLanguage.define({
  token: (stream) => (stream.eatSpace() ? null : (tokens.find(([pattern]) => stream.match(pattern))?.[1] ?? null)),
  languageData: { commentTokens: { line: "#" }, autocomplete: completeOp },
});

export const textForm = new LanguageSupport(language, syntaxHighlighting(highlighting));
