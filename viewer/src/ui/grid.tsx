// A table of any length, with columns that sort and resize. Only the rows in sight exist in the page.
import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { navigate, useParameter } from "../state/address";
import { drag, useKeys, useSize } from "./hooks";

export const ROW_HEIGHT = 22;
const NARROWEST = 40;

export interface Column<Row> {
  id: string;
  title: string;
  width: number;
  /** It takes what room is left, until it is resized. */
  grows?: boolean;
  /** Where it stops growing. */
  widest?: number;
  isNumber?: boolean;
  cell: (row: Row, inSight: Row[]) => ComponentChildren;
  sortKey?: (row: Row) => number | string | null;
}

/** The address's `sort` is a column's id, after a minus if the largest come first. */
export function sorted<Row>(rows: Row[], columns: Column<Row>[], sort: string | undefined): Row[] {
  const sortKey = columns.find(({ id }) => id === sort?.replace(/^-/, ""))?.sortKey;
  if (!sortKey) return rows;
  const sign = sort?.startsWith("-") ? -1 : 1;
  return rows.toSorted((first, second) => {
    const [a, b] = [sortKey(first), sortKey(second)];
    if (a === null || b === null) return Number(a === null) - Number(b === null);
    return a < b ? -sign : a > b ? sign : 0;
  });
}

function Heading<Row>(props: {
  column: Column<Row>;
  sort?: string;
  onWidth: (width: number) => void;
}): JSX.Element {
  const { column, sort, onWidth } = props;
  const [up, down] = [column.id, `-${column.id}`];
  const next = sort === down ? up : sort === up || column.isNumber ? down : up;
  const resize = (press: PointerEvent): void => {
    const width = (press.currentTarget as Element).parentElement?.offsetWidth ?? column.width;
    drag(press, (event) => onWidth(Math.max(width + event.clientX - press.clientX, NARROWEST)));
  };
  return (
    <div
      role="columnheader"
      class={column.isNumber ? "number" : undefined}
      aria-sort={sort === up ? "ascending" : sort === down ? "descending" : undefined}
    >
      <button
        class="link"
        title={column.title}
        disabled={!column.sortKey}
        onClick={() => navigate({ sort: next })}
      >
        {column.title}
      </button>
      <span class="grip" onPointerDown={resize} />
    </div>
  );
}

export interface GridProps<Row> {
  label: string;
  columns: Column<Row>[];
  /** In the order to show them in. */
  rows: Row[];
  /** What they are sorted by when the address does not say. */
  usualSort?: string;
  selected?: Row;
  onSelect?: (row: Row, how: "push" | "replace") => void;
  onOpen?: (row: Row) => void;
  /** Only one grid of a view can have the arrow keys. */
  hasKeys?: boolean;
  rowAttributes?: (row: Row) => object;
}

function useRowKeys<Row>(
  { rows, selected, onSelect, onOpen, hasKeys }: GridProps<Row>,
  pageRows: number,
): void {
  const move = (by: number) => (): void => {
    const from = selected === undefined ? -1 : rows.indexOf(selected);
    const row = rows[Math.min(Math.max(from + by, 0), rows.length - 1)];
    if (row !== undefined) onSelect?.(row, from < 0 ? "push" : "replace");
  };
  const keys = {
    ArrowDown: move(1),
    ArrowUp: move(-1),
    PageDown: move(pageRows),
    PageUp: move(-pageRows),
    Home: move(-rows.length),
    End: move(rows.length),
    Enter: selected === undefined ? undefined : () => onOpen?.(selected),
  };
  useKeys(hasKeys ? keys : {});
}

function reveal(scroller: HTMLElement, index: number): void {
  const room = scroller.clientHeight - ROW_HEIGHT;
  const top = index * ROW_HEIGHT;
  const nearest = Math.min(Math.max(scroller.scrollTop, top + ROW_HEIGHT - room), top);
  scroller.scrollTop = Math.abs(nearest - scroller.scrollTop) > 2 * ROW_HEIGHT ? top - room / 2 : nearest;
}

export function Grid<Row>(props: GridProps<Row>): JSX.Element {
  const { label, columns, rows, selected, onSelect, onOpen, rowAttributes } = props;
  const scroller = useRef<HTMLDivElement>(null);
  const { height } = useSize(scroller);
  const [scrolledRows, setScrolledRows] = useState(0);
  const [widths, setWidths] = useState<Record<string, number>>({});
  const chosenSort = useParameter("sort");
  const sort = columns.some(({ id }) => id === chosenSort?.replace(/^-/, "")) ? chosenSort : props.usualSort;
  const pageRows = Math.ceil(height / ROW_HEIGHT);
  const selectedIndex = selected === undefined ? -1 : rows.indexOf(selected);
  useRowKeys(props, pageRows - 2);
  useLayoutEffect(() => {
    if (scroller.current && selectedIndex >= 0) reveal(scroller.current, selectedIndex);
  }, [selectedIndex, height]);

  const first = Math.max(Math.min(scrolledRows, rows.length - pageRows) - 2, 0);
  const inSight = rows.slice(first, first + pageRows + 4);
  const widthOf = (column: Column<Row>): number => widths[column.id] ?? column.width;
  const track = (column: Column<Row>): string =>
    column.grows && !widths[column.id]
      ? `minmax(${column.width}px, ${column.widest ? `${column.widest}px` : "1fr"})`
      : `${widthOf(column)}px`;
  const style = {
    gridTemplateColumns: columns.map(track).join(" "),
    minWidth: `${columns.reduce((sum, column) => sum + widthOf(column), 0)}px`,
  };
  return (
    <div
      ref={scroller}
      class="grid"
      role="grid"
      aria-label={label}
      aria-rowcount={rows.length + 1}
      onScroll={(event) => setScrolledRows(Math.floor(event.currentTarget.scrollTop / ROW_HEIGHT))}
    >
      <div role="row" class="headings" style={style}>
        {columns.map((column) => (
          <Heading
            key={column.id}
            column={column}
            sort={sort}
            onWidth={(width) => setWidths((old) => ({ ...old, [column.id]: width }))}
          />
        ))}
      </div>
      <div
        role="rowgroup"
        style={{ height: `${rows.length * ROW_HEIGHT}px`, paddingTop: `${first * ROW_HEIGHT}px` }}
      >
        {inSight.map((row, i) => (
          <div
            key={first + i}
            role="row"
            style={style}
            aria-selected={row === selected}
            onClick={() => onSelect?.(row, "push")}
            onDblClick={() => onOpen?.(row)}
            {...rowAttributes?.(row)}
          >
            {columns.map((column) => (
              <div key={column.id} role="gridcell" class={column.isNumber ? "number" : undefined}>
                {column.cell(row, inSight)}
              </div>
            ))}
          </div>
        ))}
      </div>
    </div>
  );
}
