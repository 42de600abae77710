import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Layout } from "../api/timeline";
import { navigate } from "../state/address";
import { useSession } from "../state/session";
import { freshContext } from "../ui/canvas";
import { drag, useSize } from "../ui/hooks";
import { draftArea, finishDraft, useArea } from "./area";
import { type Band, type Easel, paintTicks, paintTint } from "./axis";
import { AreaEdges, Edges } from "./edges";
import { useLook } from "./look";
import { followPress, type Point } from "./pointer";
import { between, type Interval, lengthOf, Scale } from "./scale";
import { currentWindow, Gesture, panned, useWindow, wholeRun, windowPatch } from "./window";

const TICKS_HEIGHT = 16;
const NARROWEST_FRAME = 8;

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

function paintMinimap(easel: Easel, { cpu, gpu }: Layout, selected: Interval | undefined): void {
  const hasGpu = gpu.some((load) => load > 0);
  const height = (easel.height - TICKS_HEIGHT) / (hasGpu ? 2 : 1);
  paintTicks(easel, 0, easel.height);
  paintLoad(easel, "CPU", easel.look.running, cpu, [TICKS_HEIGHT, height]);
  if (hasGpu) paintLoad(easel, "GPU", easel.look.gpu, gpu, [TICKS_HEIGHT + height, height]);
  if (!selected) return;
  paintTint(easel, selected, [[0, easel.height]]);
  const [left, right] = [easel.scale.nearX(selected.from), easel.scale.nearX(selected.to)];
  easel.context.fillRect(left, 0, Math.max(right - left, 2), 3);
}

function WindowFrame({ scale }: { scale: Scale }): JSX.Element | null {
  const { layout } = useSession();
  const shown = useWindow();
  if (lengthOf(shown) === lengthOf(scale.shown)) return null;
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
    <>
      <div class="window-frame" role="group" aria-label="Window" style={style} onPointerDown={slide} />
      {width >= 2 * NARROWEST_FRAME && <Edges name="the window" time={shown} scale={scale} onGrab={onGrab} />}
    </>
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
  useLayoutEffect(() => {
    if (!canvas.current) return;
    const context = freshContext(canvas.current, size);
    paintMinimap({ context, scale, look, height: size.height }, layout, area.time);
  });

  const swept = (start: Point, now: Point): Interval => between(scale.time(start.x), scale.time(now.x));
  const selectTime = (press: PointerEvent): void =>
    followPress(press, {
      onDrag: (start, now) => draftArea.set({ time: swept(start, now), tracks: area.tracks }),
      onDrop: finishDraft,
    });
  const setWindow = (press: PointerEvent): void => {
    const gesture = new Gesture();
    const half = lengthOf(currentWindow(layout)) / 2;
    followPress(press, {
      onDrag: (start, now) => gesture.step(windowPatch(layout, swept(start, now))),
      onClick: ({ x }) =>
        navigate(windowPatch(layout, { from: scale.time(x) - half, to: scale.time(x) + half })),
    });
  };
  return (
    <div
      ref={box}
      class="minimap"
      role="group"
      aria-label="Minimap"
      title={showsWindow ? "Drag to choose what the timeline shows" : "Drag to select time"}
      onPointerDown={(press) => press.button === 0 && (showsWindow ? setWindow : selectTime)(press)}
    >
      <canvas ref={canvas} role="img" aria-label="Activity over the whole run" />
      {showsWindow ? <WindowFrame scale={scale} /> : <AreaEdges area={area} scale={scale} />}
    </div>
  );
}
