// Rows over one axis of cycles, which zooms and moves.
import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Cycles } from "../../api/waves";
import { navigate, numbersIn, useParameter } from "../../state/address";
import { useStore } from "../../state/store";
import { theme } from "../../state/theme";
import { followPress, type Point, pointIn } from "../../timeline/pointer";
import { fitted, freshContext } from "../../ui/canvas";
import { cssColor } from "../../ui/colors";
import { grouped } from "../../ui/format";
import { type Size, useKeys, useSize } from "../../ui/hooks";
import { Tooltip } from "../../ui/tooltip";

const LABELS = 190;
const RULER = 22;
const FEWEST_CYCLES = 32;

/** A row is painted with its own top left corner at 0, 0. */
export interface Scale {
  first: number;
  end: number;
  width: number;
  x: (cycle: number) => number;
}

export interface PlotTarget {
  tip: ComponentChildren;
  /** `window` is the address's text for what is in sight. */
  choose?: (window: string) => void;
}

export interface PlotRow {
  label: string;
  /** Below the label, if there is room. */
  detail?: string;
  height: number;
  isMarked?: boolean;
  paint: (context: CanvasRenderingContext2D, scale: Scale) => void;
  /** `slack` is the cycles in a pixel. */
  targetAt: (cycle: number, y: number, slack: number) => PlotTarget | undefined;
}

function paintRuler(context: CanvasRenderingContext2D, { width, height }: Size, scale: Scale): void {
  const least = ((scale.end - scale.first) * 90) / scale.width;
  const power = 10 ** Math.floor(Math.log10(Math.max(least, 1)));
  const step = power * ([1, 2, 5].find((times) => times * power >= least) ?? 10);
  context.fillStyle = cssColor("--surface");
  context.fillRect(0, 0, width, RULER);
  context.fillStyle = cssColor("--faint");
  context.fillText("Cycle", 8, RULER / 2);
  for (let cycle = Math.ceil(scale.first / step) * step; cycle < scale.end; cycle += step) {
    const x = LABELS + Math.round(scale.x(cycle));
    context.fillText(grouped(cycle), x + 4, RULER / 2);
    context.globalAlpha = 0.18;
    context.fillRect(x, 0, 1, height);
    context.globalAlpha = 1;
  }
}

function paintRows(
  context: CanvasRenderingContext2D,
  size: Size,
  rows: PlotRow[],
  scale: Scale,
  top: number,
): void {
  const [text, faint, border, selected] = ["--text", "--faint", "--border", "--selected"].map(cssColor);
  const fill = (color = ""): void => void (context.fillStyle = color);
  let y = RULER - top;
  for (const { label, detail, height, isMarked, paint } of rows) {
    if (y + height > RULER && y < size.height) {
      fill(selected);
      if (isMarked) context.fillRect(0, y, LABELS - 2, height);
      fill(border);
      context.fillRect(0, y + height - 1, size.width, 1);
      fill(text);
      context.fillText(fitted(context, label, LABELS - 14), 8, y + Math.min(height / 2, 11));
      fill(faint);
      if (detail && height >= 32) context.fillText(fitted(context, detail, LABELS - 14), 8, y + 25);
      context.save();
      context.translate(LABELS, y);
      context.beginPath();
      context.rect(0, 0, scale.width, height - 1);
      context.clip();
      paint(context, scale);
      context.restore();
    }
    y += height;
  }
}

/** What is in sight, and how to change that. */
function useWindow(whole: Cycles, usual: Cycles): [Cycles, (first: number, end: number) => void] {
  const [first, end] = numbersIn(useParameter("cycles"));
  const show = (from: number, until: number): void => {
    const length = Math.min(Math.max(until - from, FEWEST_CYCLES), whole[1] - whole[0]);
    const start = Math.min(Math.max(from, whole[0]), whole[1] - length);
    navigate(
      { cycles: `${Math.round(start)},${Math.round(start + length)}` },
      end === undefined ? "push" : "replace",
    );
  };
  const isChosen = first !== undefined && end !== undefined && end > first;
  return [isChosen ? [first, end] : [usual[0], Math.max(usual[1], usual[0] + 1)], show];
}

/** Takes the keys, and returns what takes the wheel. The cycle `fixed` stays where it is. */
function useZooming(
  [first, end]: Cycles,
  fixed: number,
  show: (first: number, end: number) => void,
): (event: WheelEvent) => void {
  const zoom = (times: number): void => show(fixed - (fixed - first) * times, fixed + (end - fixed) * times);
  const move = (share: number): void => show(first + (end - first) * share, end + (end - first) * share);
  useKeys({ w: () => zoom(0.6), s: () => zoom(1 / 0.6), a: () => move(-0.2), d: () => move(0.2) });
  return (event) => {
    if (!event.ctrlKey && !event.shiftKey) return;
    event.preventDefault();
    if (event.ctrlKey) zoom(Math.exp(event.deltaY / 300));
    else move((event.deltaY + event.deltaX) / 1000);
  };
}

interface Props {
  label: string;
  rows: PlotRow[];
  whole: Cycles;
  /** What is in sight until the user zooms. */
  usual?: Cycles;
}

export function CyclePlot({ label, rows, whole, usual = whole }: Props): JSX.Element {
  const scroller = useRef<HTMLDivElement>(null);
  const canvas = useRef<HTMLCanvasElement>(null);
  const size = useSize(scroller);
  const [top, setTop] = useState(0);
  const [pointer, setPointer] = useState<MouseEvent>();
  const [band, setBand] = useState<[number, number]>();
  const [[first, end], show] = useWindow(whole, usual);
  const shownTheme = useStore(theme);
  const width = Math.max(size.width - LABELS, 1);
  useLayoutEffect(() => {
    if (!canvas.current || size.width === 0) return;
    const context = freshContext(canvas.current, size);
    const scale = { first, end, width, x: (cycle: number) => ((cycle - first) * width) / (end - first) };
    paintRows(context, size, rows, scale, top);
    paintRuler(context, size, scale);
  }, [rows, size, first, end, width, top, shownTheme]);

  const cycleAt = (x: number): number => first + (Math.max(x - LABELS, 0) * (end - first)) / width;
  const point = pointer && canvas.current ? pointIn(canvas.current, pointer) : undefined;
  const turn = useZooming([first, end], point ? cycleAt(point.x) : (first + end) / 2, show);

  const targetAt = ({ x, y }: Point): PlotTarget | undefined => {
    if (x < LABELS || y < RULER) return undefined;
    let below = y - RULER + top;
    const row = rows.find(({ height }) => (below -= height) < 0);
    return row?.targetAt(cycleAt(x), below + row.height, (end - first) / width);
  };
  const press = (event: PointerEvent): void => {
    let dragged: [number, number] | undefined;
    followPress(event, {
      onDrag: (from, to) => setBand((dragged = [Math.min(from.x, to.x), Math.max(from.x, to.x)])),
      onDrop: ({ type }) => {
        setBand(undefined);
        if (dragged && type === "pointerup") show(cycleAt(dragged[0]), cycleAt(dragged[1]));
      },
      onClick: (where) => targetAt(where)?.choose?.(`${first},${end}`),
    });
  };
  const target = point && !band ? targetAt(point) : undefined;
  const height = rows.reduce((sum, row) => sum + row.height, RULER);
  return (
    <div ref={scroller} class="cycle-plot" onScroll={(event) => setTop(event.currentTarget.scrollTop)}>
      <div style={{ height: `max(${height}px, 100%)` }}>
        <canvas
          ref={canvas}
          role="img"
          aria-label={label}
          style={{ cursor: target?.choose ? "pointer" : undefined }}
          onPointerDown={press}
          onPointerMove={setPointer}
          onPointerLeave={() => setPointer(undefined)}
          onWheel={turn}
        />
        {band && (
          <div
            class="cycle-band"
            style={{ left: band[0], width: band[1] - band[0], top, height: size.height }}
          />
        )}
      </div>
      {pointer && target && (
        <Tooltip x={pointer.clientX} y={pointer.clientY}>
          {target.tip}
        </Tooltip>
      )}
    </div>
  );
}

/** A bar above a plot. */
export function PlotBar({ children }: { children?: ComponentChildren }): JSX.Element {
  const isZoomed = useParameter("cycles") !== undefined;
  return (
    <div class="toolbar">
      {children}
      <span class="grow" />
      {isZoomed ? (
        <button onClick={() => navigate({ cycles: undefined })}>Zoom out</button>
      ) : (
        <span class="faint">Drag to zoom</span>
      )}
    </div>
  );
}
