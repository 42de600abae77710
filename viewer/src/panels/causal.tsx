// For each place, what speeding it up would gain. The curves of one progress point share their scale.
import "./causal.css";
import type { JSX } from "preact";
import type { Table } from "../api/profile";
import { navigate, useParameter } from "../state/address";
import { matches, useSearch } from "../state/search";
import { useScope } from "../state/selection";
import { useAnswer } from "../state/session";
import { Answered, Empty } from "../ui/states";
import { valueIn } from "./table_cells";
import { Sheet } from "./tables";

const [WIDTH, HEIGHT] = [288, 160];
const MARGIN = { left: 52, right: 18, top: 8, bottom: 32 };
const SPEEDUP_TICKS = [0, 25, 50, 75, 100];

interface Point {
  speedup: number;
  gain: number;
  error: number | null;
}

interface Curve {
  address: string;
  rank: number;
  place: string;
  subject: string;
  points: Point[];
}

function curvesOf({ lists: [list] }: Table): Curve[] {
  if (!list) return [];
  const speedups = list.columns.flatMap(({ name }) => /^gain_(\d+)$/.exec(name)?.[1] ?? []).map(Number);
  return list.rows.map((row, i) => {
    const value = (column: string): number | string | null => valueIn(list, row, column);
    const points = speedups.flatMap((speedup) => {
      const [gain, error] = [value(`gain_${speedup}`), value(`error_${speedup}`)];
      return gain === null
        ? []
        : { speedup, gain: Number(gain), error: error === null ? null : Number(error) };
    });
    const subject =
      value("kind") === "end_to_end" ? "the whole run" : `${value("kind")} of ${value("point") ?? ""}`;
    return { address: `0:${i}`, rank: Number(value("rank")), place: String(value("place")), subject, points };
  });
}

/** Round numbers that take in zero and every gain. A wide error bar may be cut, and then has no cap. */
function gainTicks(curves: Curve[]): number[] {
  const points = curves.flatMap((curve) => curve.points);
  const reach = ({ error }: Point): number => Math.min(error ?? 0, 10);
  const low = Math.min(0, ...points.map((point) => point.gain - reach(point)));
  const high = Math.max(5, ...points.map((point) => point.gain + reach(point)));
  const power = 10 ** Math.floor(Math.log10((high - low) / 5));
  const step = power * ([1, 2, 5].find((factor) => factor * power * 5 >= high - low) ?? 10);
  const first = Math.floor(low / step);
  return Array.from({ length: Math.ceil(high / step) - first + 1 }, (_, i) => (first + i) * step);
}

function Plot({ curve, ticks }: { curve: Curve; ticks: number[] }): JSX.Element {
  const [low, high] = [Math.min(...ticks), Math.max(...ticks)];
  const bottom = HEIGHT - MARGIN.bottom;
  const x = (speedup: number): number => MARGIN.left + ((WIDTH - MARGIN.left - MARGIN.right) * speedup) / 100;
  const y = (gain: number): number =>
    bottom - ((bottom - MARGIN.top) * (Math.min(Math.max(gain, low), high) - low)) / (high - low);
  const barEnd = (gain: number): string => `${y(gain)}${gain < low || gain > high ? "" : "h-3h6h-3"}`;
  const line = curve.points.map(({ speedup, gain }) => `L${x(speedup)},${y(gain)}`).join("");
  return (
    <svg width={WIDTH} height={HEIGHT}>
      {ticks.map((tick) => (
        <g key={tick}>
          <path class={tick === 0 ? "rule zero" : "rule"} d={`M${x(0)},${y(tick)}H${x(100)}`} />
          <text x={x(0) - 6} y={y(tick) + 4} text-anchor="end">
            {tick}%
          </text>
        </g>
      ))}
      {SPEEDUP_TICKS.map((tick) => (
        <text key={tick} x={x(tick)} y={bottom + 14} text-anchor="middle">
          {tick}%
        </text>
      ))}
      <text x={x(50)} y={HEIGHT - 5} text-anchor="middle">
        speed-up of this place
      </text>
      <text transform={`translate(13,${(MARGIN.top + bottom) / 2}) rotate(-90)`} text-anchor="middle">
        gain
      </text>
      <path class="curve" d={`M${x(0)},${y(0)}${line}`} />
      {curve.points.map(({ speedup, gain, error }) => (
        <g key={speedup}>
          {error !== null && (
            <path class="bar" d={`M${x(speedup)},${barEnd(gain + error)}V${barEnd(gain - error)}`} />
          )}
          <circle cx={x(speedup)} cy={y(gain)} r={3.5}>
            <title>{`At ${speedup}%: ${gain.toFixed(1)}% ±${error?.toFixed(1) ?? "?"}`}</title>
          </circle>
        </g>
      ))}
    </svg>
  );
}

function Causal({ table }: { table: Table }): JSX.Element {
  const [search, selected] = [useSearch(), useParameter("row")];
  const curves = curvesOf(table);
  if (curves.length === 0) return <Empty title="There is no prediction.">{table.note}</Empty>;
  const isShown = ({ place, subject }: Curve): boolean =>
    search === "" || matches(search, place) || matches(search, subject);
  return (
    <>
      <div class="causal" role="group" aria-label="Curves">
        {curves.filter(isShown).map((curve) => (
          <figure
            key={curve.address}
            aria-current={curve.address === selected}
            onClick={() => navigate({ row: curve.address })}
          >
            <figcaption>
              <div class="cut" title={curve.place}>
                {curve.rank}. <strong>{curve.place}</strong>
              </div>
              <div class="faint cut">{curve.subject}</div>
            </figcaption>
            <Plot
              curve={curve}
              ticks={gainTicks(curves.filter(({ subject }) => subject === curve.subject))}
            />
          </figure>
        ))}
      </div>
      <Sheet view="causal" table={table} />
    </>
  );
}

export function CausalPanel(): JSX.Element {
  return (
    <Answered asked={useAnswer("table", { ...useScope(), view: "causal" })}>
      {(table) => <Causal table={table} />}
    </Answered>
  );
}
