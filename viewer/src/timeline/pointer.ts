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
  /** Unless `end` is a pointerup, the drag was called off. */
  onDrop?: (end: PointerEvent) => void;
  onClick?: (point: Point) => void;
}

/** Tells a click from a drag. Points are within the element that took the press. */
export function followPress(press: PointerEvent, { onDrag, onDrop, onClick }: Outcomes): void {
  if (!press.isPrimary) return;
  const element = press.currentTarget as Element;
  const start = pointIn(element, press);
  let isDrag = false;
  // A second finger makes it a pinch.
  let secondPress: PointerEvent | undefined;
  const noteSecondPress = (event: PointerEvent): void => void (secondPress = event);
  addEventListener("pointerdown", noteSecondPress, { capture: true });
  drag(
    press,
    (event) => {
      const now = pointIn(element, event);
      isDrag ||= Math.hypot(now.x - start.x, now.y - start.y) > CLICK_SLACK;
      if (isDrag && !secondPress) onDrag(start, now);
    },
    (end) => {
      removeEventListener("pointerdown", noteSecondPress, { capture: true });
      if (isDrag) onDrop?.(secondPress ?? end);
      else if (!secondPress && end.type === "pointerup") onClick?.(start);
    },
  );
}
