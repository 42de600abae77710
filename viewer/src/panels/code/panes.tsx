// The two halves of the view.
import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import type { CodeLine, Instruction, Listing } from "../../api/code";
import { at } from "../../api/common";
import { useAnswer } from "../../state/session";
import { baseName } from "../../ui/format";
import { type Column, Grid } from "../../ui/grid";
import { type Token, tokenLines, Tokens } from "../highlight";
import { Arrows, arrowsOf, arrowsWidth } from "./arrows";
import { costColumns, ownCost } from "./costs";

const CHARACTER_WIDTH = 7.3;
const textWidth = (lengths: number[]): number =>
  Math.min(
    lengths.reduce((most, length) => Math.max(most, length), 20),
    160,
  ) *
    CHARACTER_WIDTH +
  16;

interface SourceRow {
  number: number;
  tokens?: Token[];
  costed?: CodeLine;
}

/** The lines that have code, each with a few round it, and short gaps filled. */
function sourceRows(lines: CodeLine[], text: Token[][]): SourceRow[] {
  const around = 6;
  const rows = new Map<number, SourceRow>();
  for (const { line } of lines) {
    for (let number = Math.max(line - around, 1); number <= Math.min(line + around, text.length); number++)
      rows.set(number, { number, tokens: text[number - 1] });
  }
  for (const costed of lines)
    rows.set(costed.line, { number: costed.line, tokens: text[costed.line - 1], costed });
  return [...rows.values()].sort((a, b) => a.number - b.number);
}

interface SourceProps {
  listing: Listing;
  line?: CodeLine;
  onSelect: (line: CodeLine) => void;
}

export function SourcePane({ listing, line, onSelect }: SourceProps): JSX.Element {
  const { file } = line ?? at(listing.lines, 0);
  const { data, isLoading } = useAnswer("text", { file });
  const whole = isLoading ? undefined : data?.text;
  const rows = useMemo(
    () =>
      sourceRows(
        listing.lines.filter((each) => each.file === file),
        whole === undefined ? [] : tokenLines(file, whole),
      ),
    [listing, file, whole],
  );
  const columns: Column<SourceRow>[] = [
    ...costColumns<SourceRow>(listing, false),
    {
      id: "line",
      title: "Line",
      width: 56,
      isNumber: true,
      cell: ({ number }) => <span class="faint">{number}</span>,
    },
    {
      id: "source",
      title: baseName(file),
      width: textWidth(rows.map(({ costed }) => costed?.text?.length ?? 0)),
      grows: true,
      cell: ({ tokens, costed }) =>
        tokens ? (
          <Tokens tokens={tokens} />
        ) : (
          costed?.function !== listing.function && <span class="faint">in {costed?.function}</span>
        ),
    },
  ];
  return (
    <Grid
      label="Source of the code"
      columns={columns}
      rows={rows}
      selected={line && rows.find(({ costed }) => costed === line)}
      onSelect={({ costed }) => costed && onSelect(costed)}
      rowAttributes={({ costed }) => ({ class: costed ? undefined : "no-code" })}
    />
  );
}

/** Choosing a file goes to its hottest line. */
export function FilePicker({ listing, line, onSelect }: SourceProps): JSX.Element | null {
  const hottest = new Map<string, CodeLine>();
  for (const each of listing.lines) {
    const best = hottest.get(each.file);
    if (!best || ownCost(listing, each) > ownCost(listing, best)) hottest.set(each.file, each);
  }
  if (hottest.size < 2) return null;
  return (
    <select
      aria-label="File"
      value={line?.file}
      onChange={({ currentTarget }) => {
        const chosen = hottest.get(currentTarget.value);
        if (chosen) onSelect(chosen);
        currentTarget.blur();
      }}
    >
      {[...hottest.keys()].map((file) => (
        <option key={file}>{file}</option>
      ))}
    </select>
  );
}

interface AssemblyRow {
  index: number;
  costed: Instruction;
}

interface AssemblyProps {
  listing: Listing;
  selected: number;
  line?: CodeLine;
  onSelect: (index: number, how?: "push" | "replace") => void;
}

export function AssemblyPane({ listing, selected, line, onSelect }: AssemblyProps): JSX.Element {
  const rows = useMemo(() => listing.instructions.map((costed, index) => ({ index, costed })), [listing]);
  const arrows = useMemo(() => arrowsOf(listing.instructions), [listing]);
  const widest = useMemo(
    () => textWidth(listing.instructions.map(({ text }) => Math.min(text?.length ?? 0, 60))),
    [listing],
  );
  const width = arrowsWidth(arrows);
  const linePlace = line ? listing.lines.indexOf(line) : -1;
  const columns: Column<AssemblyRow>[] = [
    ...costColumns<AssemblyRow>(listing, true),
    {
      id: "address",
      title: "Address",
      width: 76,
      isNumber: true,
      cell: ({ costed }) => <code class="faint">{costed.address?.toString(16)}</code>,
    },
    {
      id: "instruction",
      title: "Instruction",
      width: width + widest,
      grows: true,
      cell: ({ index, costed }) => (
        <span class="instruction" title={costed.text}>
          <Arrows arrows={arrows} width={width} row={index} selected={selected} />
          <code>{costed.text}</code>
        </span>
      ),
    },
  ];
  return (
    <Grid
      label="Assembly"
      columns={columns}
      rows={rows}
      selected={at(rows, selected)}
      onSelect={({ index }, how) => onSelect(index, how)}
      onOpen={({ costed }) => costed.target !== undefined && onSelect(costed.target)}
      hasKeys
      rowAttributes={({ costed }) => ({ class: costed.lines.includes(linePlace) ? "of-line" : undefined })}
    />
  );
}
