// Splits source into lines of tokens. Only Prism's tokenizer is used, so the text never becomes markup.
import type { JSX } from "preact";
import Prism from "prismjs/components/prism-core";
import "prismjs/components/prism-clike";
import "prismjs/components/prism-c";
import "prismjs/components/prism-cpp";
import "prismjs/components/prism-fortran";
import "prismjs/components/prism-go";
import "prismjs/components/prism-python";
import "prismjs/components/prism-rust";

export type Token = [text: string, kind: string];

const LONGEST_HIGHLIGHTED = 400_000;
const LANGUAGES: [RegExp, string][] = [
  [/\.py[xi]?$/, "python"],
  [/\.f(\d\d|or)?$/i, "fortran"],
  [/\.rs$/, "rust"],
  [/\.go$/, "go"],
  [/\.(c|cl)$/, "c"],
  [/\.(cc|cpp|cxx|C|cu|cuh|hip|h|hh|hpp|hxx|inl|tcc)$|\/c\+\+\//, "cpp"],
];

export function tokenLines(file: string, source: string): Token[][] {
  const text = source.replaceAll("\r\n", "\n").replace(/\n$/, "");
  const language = LANGUAGES.find(([ending]) => ending.test(file))?.[1];
  const grammar = language && text.length <= LONGEST_HIGHLIGHTED ? Prism.languages[language] : undefined;
  let line: Token[] = [];
  const lines = [line];
  const add = (content: Prism.TokenStream, kind: string): void => {
    if (Array.isArray(content)) return content.forEach((part) => add(part, kind));
    if (typeof content !== "string") return add(content.content, content.type);
    content.split("\n").forEach((piece, i) => {
      if (i > 0) lines.push((line = []));
      if (piece !== "") line.push([piece, kind]);
    });
  };
  add(grammar ? Prism.tokenize(text, grammar) : text, "");
  return lines;
}

export function Tokens({ tokens }: { tokens: Token[] }): JSX.Element {
  return (
    <code>
      {tokens.map(([piece, kind]) => (kind ? <span class={`token-${kind}`}>{piece}</span> : piece))}
    </code>
  );
}
