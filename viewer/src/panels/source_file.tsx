import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { at, type FunctionInfo } from "../api/common";
import type { Lines, Values } from "../api/profile";
import { navigate, useParameter } from "../state/address";
import { matches, useSearch, useSearchStep } from "../state/search";
import { useAnswer } from "../state/session";
import { shortName } from "../ui/format";
import { type Column, Grid, sorted } from "../ui/grid";
import { useKeys } from "../ui/hooks";
import { Answered } from "../ui/states";
import { valueColumns } from "./costs/columns";
import { FunctionPane } from "./costs/function_pane";
import { useCostQuestion } from "./costs/question";
import { type Token, tokenLines, Tokens } from "./highlight";

interface Line {
  number: number;
  tokens?: Token[];
  fn?: FunctionInfo;
  values?: Values;
}

/** Lines with a cost and no text are kept: the text may be absent, or shorter than what was compiled. */
function joined(text: Token[][], costs: Lines): Line[] {
  const lines = new Map<number, Line>(text.map((tokens, i) => [i + 1, { number: i + 1, tokens }]));
  for (const [number, fn, ...values] of costs.rows)
    lines.set(number, { ...lines.get(number), number, fn: at(costs.functions, fn), values });
  return [...lines.values()].sort((a, b) => a.number - b.number);
}

function columnsOf(costs: Lines, text: Token[][]): Column<Line>[] {
  const longest = text.reduce(
    (most, tokens) =>
      Math.max(
        most,
        tokens.reduce((sum, [piece]) => sum + piece.length, 0),
      ),
    0,
  );
  const code = ({ tokens, fn }: Line): JSX.Element =>
    tokens ? <Tokens tokens={tokens} /> : <span class="faint">{fn && shortName(fn)}</span>;
  return [
    ...valueColumns<Line>(costs, "inclusive"),
    {
      id: "line",
      title: "Line",
      width: 62,
      isNumber: true,
      cell: ({ number }) => <span class="faint">{number}</span>,
      sortKey: ({ number }) => number,
    },
    {
      id: "code",
      title: text.length > 0 ? "Source" : "Function",
      width: Math.min(Math.max(longest, 30), 400) * 7.3 + 16,
      grows: true,
      cell: code,
    },
  ];
}

function Listing({
  file,
  line,
  text,
  costs,
}: {
  file: string;
  line?: number;
  text: Token[][];
  costs: Lines;
}): JSX.Element {
  const search = useSearch();
  const lines = useMemo(() => joined(text, costs), [text, costs]);
  const columns = useMemo(() => columnsOf(costs, text), [costs, text]);
  const rows = sorted(lines, columns, useParameter("sort"));
  const byOwnCost = sorted(
    lines.filter(({ values }) => values),
    columns,
    "-exclusive",
  );
  const hottest = byOwnCost[0]?.values?.[1] ? byOwnCost[0] : sorted(byOwnCost, columns, "-inclusive")[0];
  const selected = rows.find(({ number }) => number === line) ?? hottest;
  const select = (row?: Line, how?: "push" | "replace"): void =>
    row && navigate({ file, line: row.number, fn: row.fn?.key }, how);
  const isMatch = (row: Line): boolean =>
    search !== "" && matches(search, row.tokens?.map(([piece]) => piece).join("") ?? row.fn?.name ?? "");
  useKeys({ h: () => select(hottest) });
  useSearchStep((isBack) => {
    const place = selected ? rows.indexOf(selected) : 0;
    const others = [...rows.slice(place + 1), ...rows.slice(0, place)];
    select(isBack ? others.findLast(isMatch) : others.find(isMatch));
  });
  return (
    <>
      <div class="toolbar">
        <strong class="cut grow" title={file}>
          {file}
        </strong>
        <button title="The line with the most cost of its own (H)" onClick={() => select(hottest)}>
          Hottest line
        </button>
      </div>
      {text.length === 0 && (
        <div class="banner">
          The recording lacks this file's text: it had too few samples, or was missing or newer than the
          program.
        </div>
      )}
      <Grid
        label="Source"
        columns={columns}
        rows={rows}
        usualSort="line"
        selected={selected}
        onSelect={select}
        hasKeys
        rowAttributes={(row) => ({ class: isMatch(row) ? "match" : undefined })}
      />
      {selected?.fn && <FunctionPane fn={selected.fn} />}
    </>
  );
}

export function SourceFile({ file, line }: { file: string; line?: number }): JSX.Element {
  const costs = useAnswer("lines", { ...useCostQuestion(), file });
  const { data, isLoading } = useAnswer("text", { file });
  const text = useMemo(() => (data?.text === undefined ? [] : tokenLines(file, data.text)), [file, data]);
  return (
    <Answered asked={isLoading ? { isLoading } : costs}>
      {(lines) => <Listing file={file} line={line} text={text} costs={lines} />}
    </Answered>
  );
}
