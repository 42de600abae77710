import { drag } from "../ui/hooks";

export interface Point {
  x: number;
  y: number;
}

/** A press that moves no further than this is a click. */
const CLICK_SLACK = 3;

export function pointIn(element: Element, { clientX, clientY }: MouseEvent): Point {
  const { left, top } = element.getBoundingClientRect();
  return { x: clientX - left, y: clientY - top };
}

interface Outcomes {
  onDrag: (start: Point, now: Point) => void;
  onDrop?: (end: PointerEvent) => void;
  onClick?: (point: Point) => void;
}

/** Tells a click from a drag. Points are within the element that took the press. */
export function followPress(press: PointerEvent, { onDrag, onDrop, onClick }: Outcomes): void {
  if (!press.isPrimary) return;
  const element = press.currentTarget as Element;
  const start = pointIn(element, press);
  let isDrag = false;
  drag(
    press,
    (event) => {
      const now = pointIn(element, event);
      isDrag ||= Math.hypot(now.x - start.x, now.y - start.y) > CLICK_SLACK;
      if (isDrag && event.isPrimary) onDrag(start, now);
    },
    (end) => {
      if (isDrag) onDrop?.(end);
      else if (end.type === "pointerup") onClick?.(start);
    },
  );
}
