// The views of `report` that are a few totals and lists: kernels, copies, GPU calls, locks and the rest.
import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { Table, TableList, TableRow } from "../api/profile";
import { navigate, useParameter } from "../state/address";
import { matches, useSearch } from "../state/search";
import { useScope } from "../state/selection";
import { useAnswer, useSession } from "../state/session";
import { goTo } from "../ui/call_path";
import { grouped } from "../ui/format";
import { Grid, ROW_HEIGHT, sorted } from "../ui/grid";
import { Splitter } from "../ui/splitter";
import { Answered, Empty } from "../ui/states";
import { CsvButton } from "./csv_button";
import { cellText, columnsOf, valueIn } from "./table_cells";
import { pathsToShow, TableDetails } from "./table_details";

const TITLES: Record<string, string> = {
  mpi: "MPI",
  openmp: "OpenMP",
  "gpu-api": "GPU calls",
  "gpu-memory": "GPU memory",
  "gpu-counters": "GPU counters",
  io: "I/O",
  "wave-code": "Wave code",
  "wave-steps": "Wave steps",
  "wave-states": "Wave states",
  "wave-counters": "Wave counters",
};
export const tableTitle = (name: string): string =>
  TITLES[name] ?? name.charAt(0).toUpperCase() + name.slice(1);

interface Selected {
  list: TableList;
  row: TableRow;
}

/** The address's `row` is a name, which outlasts a change of selection, or else "LIST:ROW" by their places. */
function findRow({ lists }: Table, wanted: string | undefined): Selected | undefined {
  const [, listPlace, rowPlace] = /^(\d+):(\d+)$/.exec(wanted ?? "") ?? [];
  return lists.flatMap((list, i) => {
    const row =
      i === Number(listPlace)
        ? list.rows[Number(rowPlace)]
        : list.rows.find((each) => valueIn(list, each, "name") === wanted);
    return row ? { list, row } : [];
  })[0];
}

function addressOf(table: Table, { list, row }: Selected): string {
  const name = String(valueIn(list, row, "name"));
  return findRow(table, name)?.row === row ? name : `${table.lists.indexOf(list)}:${list.rows.indexOf(row)}`;
}

function List({
  view,
  table,
  list,
  selected,
}: {
  view: string;
  table: Table;
  list: TableList;
  selected?: Selected;
}): JSX.Element {
  const search = useSearch();
  const scope = useScope();
  const columns = useMemo(() => columnsOf(list, table.functions), [list, table]);
  // A list of call paths narrows to the name that is selected.
  const isByPath = ["name", "path"].every((wanted) => list.columns.some(({ name }) => name === wanted));
  const onlyName = isByPath && selected ? valueIn(selected.list, selected.row, "name") : null;
  const isShown = (row: TableRow): boolean =>
    (onlyName === null || valueIn(list, row, "name") === onlyName) &&
    (search === "" || row.cells.some((cell) => matches(search, cellText(cell))));
  const rows = sorted(list.rows.filter(isShown), columns, useParameter("sort"));
  const count = list.rows.length + list.left_out;
  const height = (rows.length + 1) * ROW_HEIGHT + 52;
  return (
    <section
      class="column table-list"
      style={{ maxHeight: `${height}px`, minHeight: `${Math.min(height, 160)}px` }}
    >
      <div class="list-title">
        <h2 class="cut">{list.title}</h2>
        <span class="faint grow cut">
          {rows.length === count ? grouped(count) : `${grouped(rows.length)} of ${grouped(count)}`}
        </span>
        {list.name && <CsvButton question={{ ...scope, view, list: list.name }} />}
      </div>
      <Grid
        label={list.title}
        columns={columns}
        rows={rows}
        selected={selected?.row}
        onSelect={(row, how) => navigate({ row: addressOf(table, { list, row }) }, how)}
        hasKeys={list === (selected?.list ?? table.lists[0])}
      />
    </section>
  );
}

export function Sheet({ view, table }: { view: string; table: Table }): JSX.Element {
  const [width, setWidth] = useState(Math.round(innerWidth * 0.3));
  const selected = findRow(table, useParameter("row"));
  const hasPaths = selected && pathsToShow(table, selected.list, selected.row).length > 0;
  const lists = table.lists.filter(({ rows }) => rows.length > 0);
  return (
    <div class="side-by-side">
      <div class="column sheet">
        <div class="sheet-fields">
          <strong>{table.heading}</strong>
          {table.fields.map(
            ([title, value]) =>
              value !== null && (
                <span key={title}>
                  <span class="faint">{title}</span> {cellText(value)}
                </span>
              ),
          )}
        </div>
        {lists.map((list) => (
          <List key={list.title} view={view} table={table} list={list} selected={selected} />
        ))}
        {lists.length === 0 && (
          <Empty title="There are no rows here.">
            If time or tracks are selected, select more, or press Esc for the whole run.
          </Empty>
        )}
        {table.note && <p class="faint">{table.note}</p>}
        {selected && !hasPaths && (
          <div class="row-actions">
            <TableDetails view={view} table={table} {...selected} />
          </div>
        )}
      </div>
      {hasPaths && (
        <>
          <Splitter side="right" size={width} onSize={setWidth} />
          <div class="column sidebar" style={{ width: `${width}px` }}>
            <TableDetails view={view} table={table} {...selected} />
          </div>
        </>
      )}
    </div>
  );
}

function AskedSheet({ view }: { view: string }): JSX.Element {
  return (
    <Answered asked={useAnswer("table", { ...useScope(), view })}>
      {(table) => <Sheet view={view} table={table} />}
    </Answered>
  );
}

export function TablesPanel(): JSX.Element {
  const { tables } = useSession().run;
  const view = useParameter("view")?.split("/")[1] ?? tables[0]?.name ?? "threads";
  return (
    <>
      <div class="toolbar" role="group" aria-label="Tables">
        {tables.map(({ name, purpose }) => (
          <button
            key={name}
            title={purpose}
            aria-pressed={name === view}
            onClick={() => goTo(`tables/${name}`)}
          >
            {tableTitle(name)}
          </button>
        ))}
      </div>
      <AskedSheet key={view} view={view} />
    </>
  );
}
