import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { useStore } from "../../state/store";
import { theme } from "../../state/theme";
import type { Point } from "../../timeline/pointer";
import { freshContext } from "../../ui/canvas";
import { type Size, useSize } from "../../ui/hooks";
import { Tooltip } from "../../ui/tooltip";

export interface Target {
  tip: ComponentChildren;
  choose: () => void;
}

/** A canvas as wide as its place, whose parts have a tooltip and can be clicked. */
export function Picture({
  label,
  height,
  paint,
  targetAt,
}: {
  label: string;
  height: number;
  paint: (context: CanvasRenderingContext2D, size: Size) => void;
  targetAt: (point: Point, size: Size) => Target | undefined;
}): JSX.Element {
  const frame = useRef<HTMLDivElement>(null);
  const canvas = useRef<HTMLCanvasElement>(null);
  const size = useSize(frame);
  const [pointer, setPointer] = useState<MouseEvent>();
  useStore(theme);
  useLayoutEffect(() => {
    if (canvas.current) paint(freshContext(canvas.current, size), size);
  });
  const targetOf = (event: MouseEvent): Target | undefined => {
    const { left = 0, top = 0 } = frame.current?.getBoundingClientRect() ?? {};
    return targetAt({ x: event.clientX - left, y: event.clientY - top }, size);
  };
  const target = pointer && targetOf(pointer);
  return (
    <div
      ref={frame}
      class="picture"
      style={{ height: `${height}px`, cursor: target ? "pointer" : undefined }}
      onPointerMove={setPointer}
      onPointerLeave={() => setPointer(undefined)}
      onClick={(event) => targetOf(event)?.choose()}
    >
      <canvas ref={canvas} role="img" aria-label={label} />
      {pointer && target && (
        <Tooltip x={pointer.clientX} y={pointer.clientY}>
          {target.tip}
        </Tooltip>
      )}
    </div>
  );
}
