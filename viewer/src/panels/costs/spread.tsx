import type { JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { at } from "../../api/common";
import type { Spread } from "../../api/profile";
import type { Parameters } from "../../api/source";
import { navigate } from "../../state/address";
import { useAnswer, useSession } from "../../state/session";
import { useStore } from "../../state/store";
import { theme } from "../../state/theme";
import { fitted, freshContext } from "../../ui/canvas";
import { cssColor } from "../../ui/colors";
import { amount, plural, trackName } from "../../ui/format";
import { type Size, useSize } from "../../ui/hooks";
import { Answered } from "../../ui/states";
import { Tooltip } from "../../ui/tooltip";
import { valueText } from "./columns";

const WIDEST_BAR = 130;
const LABEL_HEIGHT = 15;

const pitchOf = (spread: Spread, width: number): number => Math.min(width / spread.rows.length, WIDEST_BAR);

function paint(context: CanvasRenderingContext2D, size: Size, spread: Spread, names: string[]): void {
  const pitch = pitchOf(spread, size.width);
  const hasLabels = pitch > 44;
  const floor = size.height - (hasLabels ? LABEL_HEIGHT : 1);
  const highest = spread.rows.reduce((most, [, inclusive]) => Math.max(most, Math.abs(inclusive ?? 0)), 0);
  const [bar, text] = [cssColor("--running"), cssColor("--faint")];
  spread.rows.forEach(([, inclusive, exclusive], i) => {
    const width = Math.max(pitch > 4 ? pitch * 0.85 : pitch, 1);
    const fill = (value: number | null | undefined, alpha: number): void => {
      context.globalAlpha = alpha;
      if (value) context.fillRect(i * pitch, floor, width, -Math.max((Math.abs(value) / highest) * floor, 1));
    };
    context.fillStyle = bar;
    fill(inclusive, 0.45);
    fill(spread.is_formula ? 0 : exclusive, 1);
    context.fillStyle = text;
    if (hasLabels) context.fillText(fitted(context, names[i] ?? "", pitch - 4), i * pitch, floor + 9);
  });
  context.fillRect(0, floor, pitch * spread.rows.length, 0.5);
}

function Bars({ spread }: { spread: Spread }): JSX.Element {
  const { run } = useSession();
  const frame = useRef<HTMLDivElement>(null);
  const canvas = useRef<HTMLCanvasElement>(null);
  const size = useSize(frame);
  const [pointer, setPointer] = useState<PointerEvent>();
  useStore(theme);
  const nameOf = (id: number): string => {
    const track = at(run.tracks, id);
    return (track.rank === undefined ? "" : `rank ${track.rank}: `) + trackName(track);
  };
  useLayoutEffect(() => {
    if (canvas.current)
      paint(
        freshContext(canvas.current, size),
        size,
        spread,
        spread.rows.map(([id]) => nameOf(id)),
      );
  });
  const rowAt = (event: MouseEvent): Spread["rows"][number] | undefined =>
    spread.rows[
      Math.floor(
        (event.clientX - (frame.current?.getBoundingClientRect().left ?? 0)) / pitchOf(spread, size.width),
      )
    ];
  const [track, ...values] = (pointer && rowAt(pointer)) ?? [];
  return (
    <div
      ref={frame}
      class="bars"
      onPointerMove={setPointer}
      onPointerLeave={() => setPointer(undefined)}
      onClick={(event) => navigate({ tracks: rowAt(event)?.[0] })}
    >
      <canvas ref={canvas} />
      {pointer && track !== undefined && (
        <Tooltip x={pointer.clientX} y={pointer.clientY}>
          <strong>{nameOf(track)}</strong>
          <div>Inclusive, pale: {valueText(spread, values, 0)}</div>
          <div>Exclusive, solid: {valueText(spread, values, 1)}</div>
          <div class="faint">Click to select this track.</div>
        </Tooltip>
      )}
    </div>
  );
}

function Range({ values, noun, unit }: { values: number[]; noun: string; unit: string }): JSX.Element {
  const rising = [...values].sort((a, b) => a - b);
  const text = (value = 0): string => amount(value, unit);
  const mean = values.reduce((sum, value) => sum + value, 0) / values.length;
  const deviation = Math.sqrt(values.reduce((sum, value) => sum + (value - mean) ** 2, 0) / values.length);
  return (
    <div class="cut">
      <span class="faint">Across {noun}: </span>
      {values.length > 1
        ? `least ${text(rising[0])}, mean ${text(mean)}, most ${text(rising.at(-1))}, deviation ${text(deviation)}`
        : values.length === 1
          ? text(values[0])
          : "no value"}
    </div>
  );
}

function Figures({ spread }: { spread: Spread }): JSX.Element {
  const { run } = useSession();
  const { unit } = at(spread.measures, 0);
  const areThreads = spread.rows.every(([id]) => run.tracks[id]?.kind === "thread");
  const byRank = new Map<number, number>();
  // A formula's values do not add up.
  for (const [id, inclusive] of spread.is_formula ? [] : spread.rows) {
    const rank = run.tracks[id]?.rank;
    if (rank !== undefined) byRank.set(rank, (byRank.get(rank) ?? 0) + (inclusive ?? 0));
  }
  return (
    <>
      {byRank.size > 1 && (
        <Range values={[...byRank.values()]} noun={plural(byRank.size, "rank")} unit={unit} />
      )}
      <Range
        values={spread.rows.flatMap(([, inclusive]) => inclusive ?? [])}
        noun={plural(spread.rows.length, areThreads ? "thread" : "track")}
        unit={unit}
      />
    </>
  );
}

export function SpreadPlot({ question }: { question: Parameters<"spread"> }): JSX.Element {
  return (
    <figure class="spread" aria-label="Across threads">
      <Answered asked={useAnswer("spread", question)}>
        {(spread) => (
          <>
            <Figures spread={spread} />
            <Bars spread={spread} />
          </>
        )}
      </Answered>
    </figure>
  );
}
