import type { JSX } from "preact";
import { at, type FunctionInfo } from "../../api/common";
import type { FunctionRow, Measured, Values } from "../../api/profile";
import { functionColor } from "../../ui/colors";
import { amount, share, shortName } from "../../ui/format";
import type { Column } from "../../ui/grid";

export interface Costed {
  fn: FunctionInfo;
  values: Values;
}

export function costedRows(rows: FunctionRow[], { functions }: Measured): Costed[] {
  return rows.map(([fn, ...values]) => ({ fn: at(functions, fn), values }));
}

/** `index` is a place in a row's values. */
export function valueText(measured: Measured, values: Values, index: number): string {
  const value = values[index] ?? null;
  const { unit, total } = at(measured.measures, index >> 1);
  if (value === null) return "no value";
  return amount(value, unit) + (measured.is_formula && index < 2 ? "" : ` (${share(value, total ?? 0)})`);
}

export function Value({ value, unit, total }: { value: number; unit: string; total: number }): JSX.Element {
  if (value === 0)
    return (
      <data value={0} class="faint number">
        -
      </data>
    );
  const filled = `${total > 0 ? Math.min((100 * value) / total, 100) : 0}%`;
  return (
    <span class="value" style={{ backgroundSize: `${filled} 100%` }}>
      <data value={value}>{amount(value, unit)}</data>
      <span class="faint">{share(value, total)}</span>
    </span>
  );
}

/** Inclusive and exclusive, and for a formula also each operand's value of the `main` kind. */
export function valueColumns<Row extends { values?: Values }>(
  measured: Measured,
  main: "inclusive" | "exclusive",
): Column<Row>[] {
  const column = (id: string, title: string, index: number): Column<Row> => {
    const { unit, total } = at(measured.measures, index >> 1);
    const isRatio = measured.is_formula && index < 2;
    const sortKey = (row: Row): number | null => row.values?.[index] ?? null;
    const cell = (row: Row): JSX.Element | null => {
      const value = sortKey(row);
      if (value === null) return null;
      return isRatio ? (
        <data value={value}>{amount(value, "")}</data>
      ) : (
        <Value value={value} unit={unit} total={total ?? 0} />
      );
    };
    return { id, title, width: isRatio ? 90 : 132, isNumber: true, cell, sortKey };
  };
  const operands = measured.measures
    .slice(1)
    .map(({ name }, i) => column(`operand${i}`, name, 2 * i + (main === "inclusive" ? 2 : 3)));
  return [column("inclusive", "Inclusive", 0), column("exclusive", "Exclusive", 1), ...operands];
}

interface NameProps {
  fn: FunctionInfo;
  recursion?: number;
  /** Where all rows are GPU work or none is. */
  isBare?: boolean;
}

export function FunctionName({ fn, recursion = 1, isBare }: NameProps): JSX.Element {
  return (
    <span class="function" title={fn.name}>
      <span class="swatch" style={{ background: functionColor(fn) }} />
      <span class="cut">
        {shortName(fn)}
        {fn.name === "<module>" && <span class="tag"> {fn.module}</span>}
      </span>
      {fn.kind === "inline" && <span class="tag">inlined</span>}
      {fn.kind === "gpu" && !isBare && <span class="tag">GPU</span>}
      {recursion > 1 && <span class="tag">{recursion} deep</span>}
    </span>
  );
}

export function functionColumns<Row extends Costed>(
  title = "Function",
): [name: Column<Row>, module: Column<Row>] {
  return [
    {
      id: "function",
      title,
      width: 200,
      grows: true,
      widest: 1000,
      cell: ({ fn }) => <FunctionName fn={fn} />,
      sortKey: ({ fn }) => fn.name,
    },
    {
      id: "module",
      title: "Module",
      width: 170,
      grows: true,
      cell: ({ fn }) => (
        <span class="faint" title={fn.module}>
          {fn.module}
        </span>
      ),
      sortKey: ({ fn }) => fn.module,
    },
  ];
}
