import { HighlightStyle, StreamLanguage, syntaxHighlighting } from "@codemirror/language";
import { tags } from "@lezer/highlight";

/** Colours come from classes, so that the style sheet can give each a light and a dark value. */
export const colours = syntaxHighlighting(
  HighlightStyle.define([
    { tag: [tags.keyword, tags.operatorKeyword], class: "code-keyword" },
    { tag: [tags.number, tags.bool, tags.null], class: "code-number" },
    { tag: tags.string, class: "code-string" },
    { tag: tags.comment, class: "code-comment" },
    { tag: [tags.typeName, tags.meta], class: "code-type" },
    { tag: [tags.function(tags.variableName), tags.function(tags.propertyName), tags.macroName], class: "code-call" },
    { tag: [tags.punctuation, tags.operator], class: "code-punctuation" },
  ]),
);

/** The first pattern that matches gives the token's tag. The IR, WGSL and WAT are alike enough to share them. */
const TOKENS: readonly (readonly [RegExp, string | null])[] = [
  [/^(\/\/|;;).*/, "comment"],
  [/^"(\\.|[^"\\])*"/, "string"],
  [/^[%$][\w.#]+/, null],
  [/^[@#!][a-zA-Z_][\w.]*/, "meta"],
  [/^(\d+x)*([iuf]\d+\w*|bf16|v128|bool|vec\d\w?|tensor|vector|array|atomic)\b(?![.(])|^(\d+x)+(?=!)/, "typeName"],
  [/^-?(0x[\da-fA-F.]+(p[+-]?\d+)?|\d+(\.\d*)?(e[+-]?\d+)?)[uifh]?/, "number"],
  [/^(scf\.\w+|tt\.(func|return))/, "keyword"],
  [/^[a-z]\w*(\.(?![xyzw]+\b)[a-z_]\w+)+|^\w+(?=\()/, "macroName"],
  [
    /^(module|func?|fn|let|var|const|struct|enable|if|else|end$|for|while|loop|block|br|br_if|break|return)\b/,
    "keyword",
  ],
  [/^\w+/, null],
  [/^[^\w\s]/, "punctuation"],
];

export const compilerOutput = StreamLanguage.define({
  token(stream): string | null {
    const rule = TOKENS.find(([pattern]) => stream.match(pattern));
    if (!rule) stream.next();
    return rule?.[1] ?? null;
  },
});
