// The selected row of a table, with the ways from it to other views.
import type { JSX } from "preact";
import type { PathFrame } from "../api/common";
import type { PathCell, Table, TableList, TableRow } from "../api/profile";
import { navigate } from "../state/address";
import { useAnswer, useSession } from "../state/session";
import { CallPath, goTo } from "../ui/call_path";
import { Answered } from "../ui/states";
import { isPath, valueIn } from "./table_cells";

/** The metric in which a table's call paths have their cost. */
const METRICS: Record<string, string> = {
  kernels: "gpu_time",
  copies: "gpu_time",
  devices: "gpu_idle_time",
  waiting: "wait_time",
  locks: "lock_wait_time",
  heap: "alloc_bytes",
  io: "io_time",
};
/** Those whose rows' names are spans' names. */
const ON_TIMELINE = ["kernels", "copies", "gpu-api", "regions"];

function WholePath({
  title,
  cell,
  metric,
}: {
  title: string;
  cell: PathCell;
  metric?: string;
}): JSX.Element | null {
  const asked = useAnswer("stack", cell.stack === undefined ? undefined : { id: cell.stack });
  const certain = (frame: PathFrame, depth: number): PathFrame =>
    !cell.landmarks || cell.landmarks.includes(depth) ? frame : [frame[0], "", 0];
  return cell.stack === undefined ? null : (
    <>
      <h2>{title}</h2>
      <Answered asked={asked}>
        {({ path, functions }) => <CallPath path={path.map(certain)} functions={functions} metric={metric} />}
      </Answered>
    </>
  );
}

function pathsOf(list: TableList, row: TableRow): [title: string, path: PathCell][] {
  const own = list.columns.flatMap(({ title }, i): [string, PathCell][] => {
    const cell = row.cells[i];
    return title !== "" && isPath(cell) ? [[title, cell]] : [];
  });
  return [...own, ...(row.remarks ?? [])];
}

/** Of a row with no path of its own, that of the heaviest row of its name in another list. */
function heaviestPaths(table: Table, name: string): [title: string, path: PathCell][] {
  const paths = table.lists.flatMap((list) => {
    const row = list.rows.find((each) => valueIn(list, each, "name") === name);
    return row ? pathsOf(list, row) : [];
  });
  return paths.slice(0, 1).map(([, path]) => ["Its heaviest call path", path]);
}

export function pathsToShow(table: Table, list: TableList, row: TableRow): [title: string, path: PathCell][] {
  const own = pathsOf(list, row);
  const name = valueIn(list, row, "name");
  return own.length === 0 && typeof name === "string" ? heaviestPaths(table, name) : own;
}

export function TableDetails({
  view,
  table,
  list,
  row,
}: {
  view: string;
  table: Table;
  list: TableList;
  row: TableRow;
}): JSX.Element {
  const { run } = useSession();
  const [name, track, file, line] = ["name", "track", "file", "line"].map(
    (column) => valueIn(list, row, column) ?? undefined,
  );
  const metric = run.metrics.find((each) => each.name === METRICS[view])?.name;
  const fn = row.fn === undefined ? undefined : table.functions[row.fn];
  const paths = pathsToShow(table, list, row);
  const whole = { focus: undefined, merge: undefined, hide: undefined, zoom: undefined };
  return (
    <aside class="table-details" aria-label="Selected row">
      <div class="whole-name">
        <strong>
          {name ??
            valueIn(list, row, "thread") ??
            valueIn(list, row, "function") ??
            valueIn(list, row, "lock") ??
            file}
        </strong>
      </div>
      <div class="actions">
        {name !== undefined && ON_TIMELINE.includes(view) && (
          <button onClick={() => goTo("timeline", { q: name, seek: 0 })}>Timeline</button>
        )}
        {fn && (
          <button onClick={() => goTo("bottom-up", { ...whole, metric: "gpu_time", fn: fn.key })}>
            Callers
          </button>
        )}
        {fn && (
          <button onClick={() => goTo("flame", { ...whole, metric: "gpu_time", fn: fn.key })}>
            Flame graph
          </button>
        )}
        {file !== undefined && line !== undefined && (
          <button onClick={() => goTo("source", { ...whole, metric, file, line })}>Source</button>
        )}
        {track !== undefined && (
          <button onClick={() => navigate({ tracks: track })}>Select this track</button>
        )}
        <span class="grow" />
        <button onClick={() => navigate({ row: undefined })}>Close</button>
      </div>
      {paths.map(([title, cell], i) => (
        <WholePath key={i} title={title} cell={cell} metric={metric} />
      ))}
    </aside>
  );
}
