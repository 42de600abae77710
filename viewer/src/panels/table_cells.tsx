import type { JSX } from "preact";
import type { FunctionInfo } from "../api/common";
import type { Cell, PathCell, TableList, TableRow } from "../api/profile";
import { amount, baseName } from "../ui/format";
import type { Column } from "../ui/grid";
import { FunctionName } from "./costs/columns";

export function isPath(cell: Cell | undefined): cell is PathCell {
  return typeof cell === "object" && cell !== null && !Array.isArray(cell);
}

export function plainValue(cell: Cell | undefined): number | string | null {
  return Array.isArray(cell) ? cell[0] : isPath(cell) ? cell.text : (cell ?? null);
}

export function cellText(cell: Cell | undefined): string {
  if (!Array.isArray(cell)) return String(plainValue(cell) ?? "");
  const [value, unit] = cell;
  return value === null ? "" : unit === "id" ? String(value) : amount(value, unit);
}

/** By the column's name in CSV. */
export function valueIn(list: TableList, row: TableRow, name: string): number | string | null {
  return plainValue(row.cells[list.columns.findIndex((column) => column.name === name)]);
}

function CellView({ cell, name, kind }: { cell: Cell | undefined; name: string; kind: string }): JSX.Element {
  const text = cellText(cell);
  if (Array.isArray(cell)) {
    const filled = name === "percent" ? Math.min(cell[0] ?? 0, 100) : 0;
    return (
      <span class="value" style={{ backgroundSize: `${filled}% 100%` }}>
        <data value={cell[0] ?? ""}>{cell[0] === 0 && cell[1] !== "id" ? "-" : text}</data>
      </span>
    );
  }
  if (/^[▁-█ ]+$/.test(text)) return <code class="trend">{text}</code>;
  return <span title={text}>{kind === "file" ? baseName(text) || text : text}</span>;
}

/** An estimate comes as text, as in "15.2% ±1.0". */
function sortValue(cell: Cell | undefined, kind: string): number | string | null {
  const value = plainValue(cell);
  return kind === "number" && typeof value === "string" && value.includes(" ±") ? parseFloat(value) : value;
}

const LETTER_WIDTH = 7.9;

/** Those with a title and any content, each as wide as its first rows need. */
export function columnsOf(list: TableList, functions: FunctionInfo[]): Column<TableRow>[] {
  const columns = list.columns.flatMap(({ name, title, kind }, i) => {
    if (title === "" || list.rows.every(({ cells }) => cells[i] === null)) return [];
    const letters = Math.max(
      title.length + 2,
      ...list.rows.slice(0, 100).map(({ cells }) => cellText(cells[i]).replaceAll("×", "xx").length),
    );
    const grows = kind === "path" || kind === "function" || kind === "file";
    const cell = (row: TableRow): JSX.Element => {
      const fn = name === "name" && row.fn !== undefined ? functions[row.fn] : undefined;
      return fn ? <FunctionName fn={fn} isBare /> : <CellView cell={row.cells[i]} name={name} kind={kind} />;
    };
    const width = Math.min(letters * LETTER_WIDTH + 16, kind === "path" ? 420 : grows ? 340 : 240);
    return {
      id: name || `column${i}`,
      title,
      width,
      grows,
      widest: letters * LETTER_WIDTH + 32,
      isNumber: kind === "number",
      cell,
      sortKey: (row: TableRow) => sortValue(row.cells[i], kind),
    };
  });
  // A terminal has the name last, where it can be cut. Here it would scroll out of sight.
  return columns.toSorted((a, b) => Number(b.id === "name") - Number(a.id === "name"));
}
