import type { ComponentChildren, JSX } from "preact";

/** Beside a point of the window, on the side that has more room. */
export function Tooltip({
  x,
  y,
  children,
}: {
  x: number;
  y: number;
  children: ComponentChildren;
}): JSX.Element {
  const gap = 14;
  const style = {
    ...(x < innerWidth * 0.6 ? { left: `${x + gap}px` } : { right: `${innerWidth - x + gap}px` }),
    ...(y < innerHeight * 0.7 ? { top: `${y + gap}px` } : { bottom: `${innerHeight - y + gap}px` }),
  };
  return (
    <div class="tooltip" role="tooltip" style={style}>
      {children}
    </div>
  );
}
