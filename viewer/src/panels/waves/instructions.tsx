import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import type { Line, LineCosts } from "../../api/waves";
import { navigate, useNumber, useParameter } from "../../state/address";
import { matches, useSearch, useSearchStep } from "../../state/search";
import { groupedBy } from "../../timeline/grouping";
import { grouped, plural, share } from "../../ui/format";
import { type Column, Grid, sorted } from "../../ui/grid";
import { Answered } from "../../ui/states";

import { addressText, type Choice, sourceText, useLineCosts } from "./choice";
import { NoSteps } from "./step_views";
import { ARROWS_WIDTH, layOutWaits, type Wait, WaitArrows } from "./wait_arrows";

interface Row {
  place: number;
  line: Line;
  /** Hits, latency, stall and idle. */
  costs: number[];
}

function rowsOf(
  lines: Line[],
  { costs, waits }: LineCosts,
): { rows: Row[]; waits: Wait[]; totals: number[] } {
  const byLine = new Map(costs.map(([line, ...values]) => [line, values]));
  const rows = lines.map((line, place) => ({ place, line, costs: byLine.get(line[0]) ?? [0, 0, 0, 0] }));
  const places = new Map(lines.map(([id], place) => [id, place]));
  return {
    rows,
    waits: [...groupedBy(waits, ([, wait]) => wait)].map(([wait, pairs]) => ({
      wait: places.get(wait) ?? 0,
      operations: pairs.map(([operation]) => places.get(operation) ?? 0),
      stall: byLine.get(wait)?.[2] ?? 0,
    })),
    totals: [0, 1, 2, 3].map((i) => rows.reduce((sum, row) => sum + (row.costs[i] ?? 0), 0)),
  };
}

/** No one instruction has much of the whole, so bars are to the scale of the hottest. */
function costColumns(totals: number[], rows: Row[]): Column<Row>[] {
  const cycles = (totals[1] ?? 0) + (totals[3] ?? 0);
  const most = rows.reduce((more, { costs }) => Math.max(more, ...costs.slice(1)), 1);
  const bar = (value: number): JSX.Element => (
    <span class="value" style={{ backgroundSize: `${(100 * value) / most}% 100%` }}>
      <data value={value}>{grouped(value)}</data>
      <span class="faint">{share(value, cycles)}</span>
    </span>
  );
  return ["Hits", "Latency", "Stall", "Idle"].map((title, i) => ({
    id: title.toLowerCase(),
    title,
    width: i === 0 ? 70 : 128,
    isNumber: true,
    sortKey: ({ costs }) => costs[i] ?? 0,
    cell: ({ costs: { [i]: value = 0 } }) =>
      value === 0 ? <span class="faint">-</span> : i === 0 ? grouped(value) : bar(value),
  }));
}

const CODE_COLUMNS: Column<Row>[] = [
  {
    id: "instruction",
    title: "Instruction",
    width: 260,
    grows: true,
    cell: ({ line: [, , text], costs }) => (
      <code class={costs[0] ? undefined : "faint"} title={text}>
        {text}
      </code>
    ),
  },
  {
    id: "source",
    title: "Source",
    width: 200,
    cell: ({ line: [, , , kernel, sources] }) => (
      <span class="faint" title={[...sources.map((source) => source.join(":")), kernel].join("\nin ")}>
        {sourceText(sources[0])}
      </span>
    ),
  },
];

/** Until a line is chosen, `start` is selected, which brings it into sight. */
function Listing({ lines, costs, start }: { lines: Line[]; costs: LineCosts; start?: number }): JSX.Element {
  const { rows, waits, totals } = useMemo(() => rowsOf(lines, costs), [lines, costs]);
  const [sort, id, search] = [useParameter("sort"), useNumber("row") ?? start, useSearch()];
  const selected = rows.find(({ line }) => line[0] === id);
  const place = selected?.place ?? -1;
  const laid = useMemo(() => layOutWaits(waits, place), [waits, place]);
  const isInOrder = sort === undefined || sort === "address";
  const columns: Column<Row>[] = [
    {
      id: "address",
      title: "Address",
      width: 84,
      sortKey: (row) => row.place,
      cell: ({ line }) => <code class="faint">{addressText(line[1])}</code>,
    },
    ...costColumns(totals, rows),
    {
      id: "waits",
      title: isInOrder ? "Waits" : "",
      width: isInOrder ? ARROWS_WIDTH : 16,
      cell: (row) => isInOrder && <WaitArrows waits={laid} row={row.place} selected={place} />,
    },
    ...CODE_COLUMNS,
  ];
  const shown = sorted(rows, columns, sort);
  const select = (row?: Row, how?: "push" | "replace"): void => navigate({ row: row?.line[0] ?? id }, how);
  const isMatch = ({ line }: Row): boolean =>
    search !== "" && matches(search, `${line[2]} ${sourceText(line[4][0])}`);
  useSearchStep((isBack) => {
    const from = selected ? shown.indexOf(selected) : -1;
    const round = [...shown.slice(from + 1), ...shown.slice(0, Math.max(from, 0))];
    select(isBack ? round.findLast(isMatch) : round.find(isMatch));
  });
  const hottest = (): void => select(rows.reduce((a, b) => ((b.costs[1] ?? 0) > (a.costs[1] ?? 0) ? b : a)));
  const [hits = 0, latency = 0, stall = 0, idle = 0] = totals;
  return (
    <>
      <div class="toolbar">
        <span>
          {plural(hits, "hit")}; latency {grouped(latency)} cycles, of which stall {grouped(stall)}; idle{" "}
          {grouped(idle)}
        </span>
        <span class="faint">Shares are of latency and idle together.</span>
        <span class="grow" />
        <button onClick={hottest}>Hottest</button>
      </div>
      <Grid
        label="Instructions"
        columns={columns}
        rows={shown}
        usualSort="address"
        selected={selected}
        onSelect={select}
        rowAttributes={(row) => ({ class: isMatch(row) ? "match" : undefined })}
        hasKeys
      />
    </>
  );
}

export function InstructionsView({ choice }: { choice: Choice }): JSX.Element {
  const asked = useLineCosts(choice);
  if (choice.dispatch.lines.length === 0) return <NoSteps />;
  return (
    <Answered asked={asked}>
      {(costs) => (
        <Listing
          lines={choice.dispatch.lines}
          costs={costs}
          start={choice.iteration && choice.loop?.header}
        />
      )}
    </Answered>
  );
}
