// Each kernel's rate of operations against its operations for each byte, under the GPU's peaks.
import "./roofline.css";
import type { JSX } from "preact";
import { useRef } from "preact/hooks";
import type { Table } from "../api/profile";
import { navigate, useParameter } from "../state/address";
import { matches, useSearch } from "../state/search";
import { useScope } from "../state/selection";
import { useAnswer } from "../state/session";
import { colorOf } from "../ui/colors";
import { amount, duration, percent } from "../ui/format";
import { type Size, useSize } from "../ui/hooks";
import { Answered } from "../ui/states";
import { valueIn } from "./table_cells";
import { Sheet } from "./tables";

const MARGIN = { left: 84, right: 32, top: 14, bottom: 40 };
const LINE_HEIGHT = 13;
const NAMED_KERNELS = 8;

interface Kernel {
  address: string;
  name: string;
  time: number;
  gflops: number;
  intensity: number | null;
  summary: string;
}

interface Roofs {
  /** In GB/s, or 0 if it is unknown. */
  bandwidth: number;
  /** From the highest. */
  peaks: { name: string; gflops: number }[];
}

function rowsOf({ lists }: Table, name: string): ((column: string) => number | string | null)[] {
  return lists
    .filter((list) => list.name === name)
    .flatMap((list) => list.rows.map((row) => (column: string) => valueIn(list, row, column)));
}

function kernelsOf(table: Table): Kernel[] {
  return rowsOf(table, "rows").map((value, i) => {
    const [name, time, gflops] = [String(value("kernel")), Number(value("time")), Number(value("gflops"))];
    const roof = value("roof");
    const nearness = roof ? `, ${percent(Number(value("percent_of_roof")))} of the ${roof} roof` : "";
    const intensity = value("intensity") === null ? null : Number(value("intensity"));
    const summary = `${name}\n${duration(time)}, ${amount(gflops, "GFLOP/s")}${nearness}`;
    return { address: `0:${i}`, name, time, gflops, intensity, summary };
  });
}

/** Kinds of arithmetic that are as fast share a roof. */
function roofsOf(table: Table): Roofs {
  const rows = rowsOf(table, "roofs");
  const peaks: Roofs["peaks"] = [];
  for (const value of rows.toSorted((a, b) => Number(b("gflops")) - Number(a("gflops")))) {
    const [name, gflops, last] = [String(value("roof")), Number(value("gflops")), peaks.at(-1)];
    if (last && gflops > 0.995 * last.gflops) last.name += `, ${name}`;
    else if (gflops > 0) peaks.push({ name, gflops });
  }
  return { bandwidth: Math.max(0, ...rows.map((value) => Number(value("bandwidth")))) / 1e9, peaks };
}

interface Axis {
  low: number;
  high: number;
  ticks: number[];
  at: (value: number) => number;
}

/** Whole powers of ten around the values. */
function logAxis(values: number[], from: number, to: number): Axis {
  const powers = values.filter((value) => value > 0 && isFinite(value)).map(Math.log10);
  const low = Math.floor(Math.min(...powers, Math.max(...powers, 0) - 1) - 0.2);
  const high = Math.ceil(Math.max(...powers, low + 1) + 0.2);
  const step = Math.ceil((high - low) / 10);
  return {
    low: 10 ** low,
    high: 10 ** high,
    ticks: Array.from({ length: Math.floor((high - low) / step) + 1 }, (_, i) => 10 ** (low + i * step)),
    at: (value: number) =>
      from + ((to - from) * (Math.min(Math.max(Math.log10(value), low), high) - low)) / (high - low),
  };
}

function Axes({ x, y, size }: { x: Axis; y: Axis; size: Size }): JSX.Element {
  const [left, right, bottom, top] = [x.at(x.low), x.at(x.high), y.at(y.low), y.at(y.high)];
  return (
    <g class="axes">
      {x.ticks.map((tick) => (
        <g key={tick}>
          <path d={`M${x.at(tick)},${top}V${bottom}`} />
          <text x={x.at(tick)} y={bottom + 16} text-anchor="middle">
            {amount(tick, "")}
          </text>
        </g>
      ))}
      {y.ticks.map((tick) => (
        <g key={tick}>
          <path d={`M${left},${y.at(tick)}H${right}`} />
          <text x={left - 8} y={y.at(tick) + 4} text-anchor="end">
            {amount(tick, "")}
          </text>
        </g>
      ))}
      <text x={(left + right) / 2} y={size.height - 6} text-anchor="middle">
        FLOP for each byte of the GPU's memory
      </text>
      <text transform={`translate(14,${(top + bottom) / 2}) rotate(-90)`} text-anchor="middle">
        GFLOP/s
      </text>
    </g>
  );
}

function RoofLines({ roofs, x, y }: { roofs: Roofs; x: Axis; y: Axis }): JSX.Element {
  const { bandwidth, peaks } = roofs;
  const onSlope = (gflops: number): string => `${x.at(gflops / bandwidth)},${y.at(gflops)}`;
  const foot = Math.max(y.low, x.low * bandwidth);
  const ridge = peaks[0]?.gflops ?? Math.min(y.high, x.high * bandwidth);
  const middle = Math.sqrt(foot * (peaks.at(-1)?.gflops ?? ridge));
  let lastLabel = -Infinity;
  return (
    <g class="roofs">
      {bandwidth > 0 && (
        <>
          <path d={`M${onSlope(foot)}L${onSlope(ridge)}`} />
          <text x={x.at(middle / bandwidth) - 10} y={y.at(middle) - 6} text-anchor="end">
            memory {amount(bandwidth * 1e9, "bytes/s")}
          </text>
        </>
      )}
      {peaks.map(({ name, gflops }) => {
        lastLabel = Math.max(y.at(gflops) - 3, lastLabel + LINE_HEIGHT);
        return (
          <g key={name}>
            <path
              d={`M${bandwidth > 0 ? onSlope(gflops) : `${x.at(x.low)},${y.at(gflops)}`}H${x.at(x.high)}`}
            />
            <text x={x.at(x.high) - 4} y={lastLabel} text-anchor="end">
              {name} {amount(gflops, "")}
            </text>
          </g>
        );
      })}
    </g>
  );
}

function Plot({ table, size }: { table: Table; size: Size }): JSX.Element {
  const [search, selected] = [useSearch(), useParameter("row")];
  const [kernels, roofs] = [kernelsOf(table), roofsOf(table)];
  const peaks = roofs.peaks.map(({ gflops }) => gflops);
  // The roofs' names need room to the right of the ridges.
  const ridges = peaks.flatMap((gflops) => [gflops / roofs.bandwidth / 100, (10 * gflops) / roofs.bandwidth]);
  const x = logAxis(
    [...kernels.map((each) => each.intensity ?? 0), ...ridges],
    MARGIN.left,
    size.width - MARGIN.right,
  );
  const y = logAxis(
    [...kernels.map(({ gflops }) => gflops), ...peaks, ...peaks.map((gflops) => gflops / 100)],
    size.height - MARGIN.bottom,
    MARGIN.top,
  );
  const longest = Math.max(...kernels.map(({ time }) => time));
  return (
    <svg width={size.width} height={size.height} role="group" aria-label="Roofline">
      <Axes x={x} y={y} size={size} />
      <RoofLines roofs={roofs} x={x} y={y} />
      {kernels.map((kernel, i) => {
        const [left, top] = [x.at(kernel.intensity ?? Infinity), y.at(kernel.gflops)];
        const radius = 4 + 7 * Math.sqrt(kernel.time / longest);
        const isSelected = kernel.address === selected;
        const isFound = search === "" || matches(search, kernel.name);
        const side = left > size.width - 200 ? -1 : 1;
        return (
          <g key={kernel.address} class="kernel" opacity={isFound ? 1 : 0.15} aria-current={isSelected}>
            <circle
              cx={left}
              cy={top}
              r={radius}
              fill={kernel.gflops > 0 && kernel.intensity !== null ? colorOf(kernel.name) : "transparent"}
              onClick={() => navigate({ row: kernel.address })}
            >
              <title>{kernel.summary}</title>
            </circle>
            {(i < NAMED_KERNELS || isSelected) && (
              <text x={left + side * (radius + 3)} y={top - 2} text-anchor={side < 0 ? "end" : "start"}>
                {kernel.name
                  .replace(/^void /, "")
                  .split(/(?<=\w)[<(]/)[0]
                  ?.slice(-28)}
              </text>
            )}
          </g>
        );
      })}
    </svg>
  );
}

function Roofline({ table }: { table: Table }): JSX.Element {
  const place = useRef<HTMLDivElement>(null);
  const size = useSize(place);
  return (
    <>
      <div class="roofline" ref={place}>
        {size.width > 0 && <Plot table={table} size={size} />}
      </div>
      <p class="faint roofline-key">
        A kernel's area shows its time. One with no operations, or no bytes, is a ring on the edge.
      </p>
      <Sheet view="roofline" table={table} />
    </>
  );
}

export function RooflinePanel(): JSX.Element {
  return (
    <Answered asked={useAnswer("table", { ...useScope(), view: "roofline" })}>
      {(table) => <Roofline table={table} />}
    </Answered>
  );
}
