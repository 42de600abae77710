import type { JSX } from "preact";
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { type Layout, type SpansTile, THREAD_STATES } from "../api/timeline";
import { navigate, type Patch } from "../state/address";
import { useSession } from "../state/session";
import { freshContext } from "../ui/canvas";
import { drag, useSize } from "../ui/hooks";
import { draftArea, finishDraft, useArea } from "./area";
import { type Band, type Easel, paintTicks, paintTint } from "./axis";
import { AreaEdges, Edges } from "./edges";
import { useLook } from "./look";
import { followPress, type Point } from "./pointer";
import { between, type Interval, lengthOf, Scale, united } from "./scale";
import { laneTiles } from "./tracks/use_painting";
import { useTiles } from "./use_tiles";
import { around, currentWindow, Gesture, panned, useWindow, wholeRun, windowPatch } from "./window";

const TICKS_HEIGHT = 16;
const NARROWEST_FRAME = 14;
/** Each process has its own lane of pauses, and they are mostly alike. */
const MOST_PAUSE_LANES = 16;

function paintLoad(easel: Easel, name: string, color: string, loads: number[], [top, height]: Band): void {
  const { context, scale, look } = easel;
  // A few peaks are cut off, or they would flatten all the rest.
  const full = Math.max(loads.toSorted((a, b) => a - b)[Math.floor(loads.length * 0.97)] ?? 0, 1);
  const step = scale.width / loads.length;
  context.beginPath();
  loads.forEach((load, i) => {
    const rise = load > 0 ? Math.max((height - 2) * Math.min(load / full, 1), 1) : 0;
    context.rect(i * step, top + height - rise, step, rise);
  });
  context.fillStyle = color;
  context.globalAlpha = 0.75;
  context.fill();
  context.fillStyle = look.background;
  context.fillRect(2, top + height - 14, context.measureText(name).width + 6, 13);
  context.globalAlpha = 1;
  context.fillStyle = look.text;
  context.fillText(name, 5, top + height - 7);
}

/** Returns what gives the pauses that have come so far, in order and without overlaps. */
function usePauses(scale: Scale): () => Interval[] {
  const { lanes } = useSession().layout;
  const tiles = useTiles(laneTiles);
  const ids = useMemo(
    () => lanes.flatMap(({ kind, name }, id) => (kind === "spans" && name === "pauses" ? [id] : [])),
    [lanes],
  );
  return () => {
    const pieces = tiles.inFrame(() =>
      ids.slice(0, MOST_PAUSE_LANES).flatMap((lane) => tiles.cover({ lane }, scale)),
    );
    const boxes = pieces.flatMap(({ data }) => (data as SpansTile).boxes);
    return united(boxes.map(([ts, dur]) => ({ from: ts, to: ts + dur })));
  };
}

function paintPause({ context, scale, look, height }: Easel, { from, to }: Interval): void {
  const left = scale.nearX(from);
  const width = Math.max(scale.nearX(to) - left, 1);
  context.fillStyle = look.veils[THREAD_STATES.indexOf("waiting")] ?? look.waiting;
  context.fillRect(left, TICKS_HEIGHT, width, height);
  const text = "paused";
  const margin = (width - context.measureText(text).width) / 2;
  context.fillStyle = look.text;
  if (margin > 2) context.fillText(text, left + margin, (TICKS_HEIGHT + height) / 2);
}

function paintMinimap(easel: Easel, { cpu, gpu }: Layout, pauses: Interval[], selected?: Interval): void {
  const hasGpu = gpu.some((load) => load > 0);
  const height = (easel.height - TICKS_HEIGHT) / (hasGpu ? 2 : 1);
  paintTicks(easel, 0, easel.height);
  for (const pause of pauses) paintPause(easel, pause);
  paintLoad(easel, "CPU", easel.look.running, cpu, [TICKS_HEIGHT, height]);
  if (hasGpu) paintLoad(easel, "GPU", easel.look.gpu, gpu, [TICKS_HEIGHT + height, height]);
  if (!selected) return;
  paintTint(easel, selected, [[0, easel.height]]);
  const [left, right] = [easel.scale.nearX(selected.from), easel.scale.nearX(selected.to)];
  easel.context.fillRect(left, 0, Math.max(right - left, 2), 3);
}

function WindowFrame({ scale }: { scale: Scale }): JSX.Element {
  const { layout } = useSession();
  const shown = useWindow();
  const width = lengthOf(shown) / scale.nsPerPixel;
  const onGrab = (): ((time: Interval) => void) => {
    const gesture = new Gesture();
    return (time) => gesture.step(windowPatch(layout, time));
  };
  const slide = (press: PointerEvent): void => {
    if (press.button !== 0) return;
    press.stopPropagation();
    const show = onGrab();
    drag(press, (event) => show(panned(shown, (event.clientX - press.clientX) / width)));
  };
  const drawnWidth = Math.max(width, NARROWEST_FRAME);
  const style = { left: `${scale.x(shown.from) - (drawnWidth - width) / 2}px`, width: `${drawnWidth}px` };
  return (
    <div class="window-handles" title="Drag to change what the timeline shows">
      {lengthOf(shown) < lengthOf(scale.shown) && (
        <div class="window-frame" style={style}>
          <div class="window-grip" role="group" aria-label="Window" onPointerDown={slide} />
        </div>
      )}
      {width >= 2 * NARROWEST_FRAME && <Edges name="the window" time={shown} scale={scale} onGrab={onGrab} />}
    </div>
  );
}

export function Minimap({ showsWindow }: { showsWindow: boolean }): JSX.Element {
  const { layout } = useSession();
  const box = useRef<HTMLDivElement>(null);
  const canvas = useRef<HTMLCanvasElement>(null);
  const size = useSize(box);
  const look = useLook();
  const area = useArea();
  const scale = new Scale(wholeRun(layout), size.width);
  const pauses = usePauses(scale);
  useLayoutEffect(() => {
    if (!canvas.current || size.width === 0) return;
    const context = freshContext(canvas.current, size);
    paintMinimap({ context, scale, look, height: size.height }, layout, pauses(), area.time);
  });

  const swept = (start: Point, now: Point): Interval => between(scale.time(start.x), scale.time(now.x));
  const bringIntoWindow = (time: Interval): Patch =>
    showsWindow ? windowPatch(layout, around(time, 0.1)) : {};
  const centreWindow = ({ x }: Point): void => {
    const half = lengthOf(currentWindow(layout)) / 2;
    navigate(windowPatch(layout, { from: scale.time(x) - half, to: scale.time(x) + half }));
  };
  const selectTime = (press: PointerEvent): void =>
    followPress(press, {
      onDrag: (start, now) => draftArea.set({ time: swept(start, now), tracks: area.tracks }),
      onDrop: (end) => finishDraft(end, bringIntoWindow),
      onClick: showsWindow ? centreWindow : undefined,
    });
  return (
    <div
      ref={box}
      class="minimap"
      role="group"
      aria-label="Minimap"
      title="Drag to select time"
      onPointerDown={(press) => press.button === 0 && selectTime(press)}
    >
      <canvas ref={canvas} role="img" aria-label="Activity over the whole run" />
      <AreaEdges area={area} scale={scale} />
      {showsWindow && <WindowFrame scale={scale} />}
    </div>
  );
}
