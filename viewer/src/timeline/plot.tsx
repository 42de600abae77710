// The canvas of either mode, and what the pointer does on it.
import type { ComponentChildren, JSX, Ref } from "preact";
import { useRef, useState } from "preact/hooks";
import { idsText } from "../state/selection";
import { useSession } from "../state/session";
import { instant } from "../ui/format";
import { Tooltip } from "../ui/tooltip";
import { draftArea, finishDraft, useArea } from "./area";
import { AXIS_HEIGHT } from "./axis";
import { AreaEdges } from "./edges";
import { useNavigation } from "./navigation";
import { followPress, type Point, pointIn } from "./pointer";
import { between, type Scale } from "./scale";
import { Gesture, panned, windowPatch } from "./window";

export interface Rectangle extends Point {
  width: number;
  height: number;
}

export interface Hover {
  outline: Rectangle;
  tip: ComponentChildren;
}

interface Props {
  canvas: Ref<HTMLCanvasElement>;
  scale: Scale;
  tracksBetween: (top: number, bottom: number) => number[];
  hoverAt: (point: Point) => Hover | undefined;
  onClick: (point: Point) => void;
  onDoubleClick?: () => void;
}

function HoverMarks({ hover, client }: { hover?: Hover; client: Point }): JSX.Element | null {
  if (!hover) return null;
  const { x, y, width, height } = hover.outline;
  const style = { left: `${x}px`, top: `${y}px`, width: `${width}px`, height: `${height}px` };
  return (
    <>
      <div class="hover-outline" style={style} />
      <Tooltip {...client}>{hover.tip}</Tooltip>
    </>
  );
}

export function Plot({ canvas, scale, tracksBetween, hoverAt, onClick, onDoubleClick }: Props): JSX.Element {
  const { layout } = useSession();
  const plot = useRef<HTMLDivElement>(null);
  const [pointer, setPointer] = useState<{ point: Point; client: Point }>();
  const area = useArea();
  useNavigation(plot);

  const select = (start: Point, now: Point): void => {
    const { from: top, to: bottom } = between(start.y, Math.max(now.y, AXIS_HEIGHT));
    const tracks = start.y < AXIS_HEIGHT ? undefined : idsText(tracksBetween(top, bottom));
    draftArea.set({ time: between(scale.time(start.x), scale.time(now.x)), tracks });
  };
  const press = (event: PointerEvent): void => {
    const gesture = new Gesture();
    const pan = (start: Point, now: Point): void =>
      gesture.step(windowPatch(layout, panned(scale.shown, (start.x - now.x) / scale.width)));
    if (event.button === 1) event.preventDefault();
    if (event.button === 1 || (event.button === 0 && event.shiftKey)) followPress(event, { onDrag: pan });
    else if (event.button === 0) followPress(event, { onDrag: select, onDrop: finishDraft, onClick });
  };
  const hover = (event: PointerEvent): void => {
    const point = pointIn(event.currentTarget as Element, event);
    setPointer(event.buttons === 0 ? { point, client: { x: event.clientX, y: event.clientY } } : undefined);
  };

  const { from, to } = scale.shown;
  return (
    <div
      ref={plot}
      class="plot"
      onPointerDown={press}
      onPointerMove={hover}
      onPointerLeave={() => setPointer(undefined)}
      onDblClick={onDoubleClick}
    >
      <canvas
        ref={canvas}
        role="img"
        aria-label={`Tracks from ${instant(from, scale.nsPerPixel)} to ${instant(to, scale.nsPerPixel)}`}
      />
      <AreaEdges area={area} scale={scale} />
      {pointer && <div class="hover-line" style={{ left: `${pointer.point.x}px` }} />}
      {pointer && <HoverMarks hover={hoverAt(pointer.point)} client={pointer.client} />}
    </div>
  );
}
