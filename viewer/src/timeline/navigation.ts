// Moves the window with held keys, the wheel and two fingers.
import { useLayoutEffect } from "preact/hooks";
import type { Layout } from "../api/timeline";
import { useSession } from "../state/session";
import { isShortcut, keyOf } from "../ui/hooks";
import { clamp } from "./scale";
import { currentWindow, Gesture, panned, windowPatch, zoomed } from "./window";

const DOUBLINGS_PER_SECOND = 4;
const WIDTHS_PER_SECOND = 1.2;
/** A tap moves as far as this much holding, even if it ends before the next frame. */
const TAP_SECONDS = 0.05;
const LONGEST_FRAME_SECONDS = 0.1;
const WHEEL_PAUSE_MS = 500;
const WHEEL_LINE_PIXELS = 16;

interface Motion {
  /** Doublings of the window's length. */
  zoom?: number;
  /** Widths to the right. */
  pan?: number;
  anchor?: number;
}

function move(layout: Layout, gesture: Gesture, { zoom = 0, pan = 0, anchor = 0.5 }: Motion): void {
  gesture.step(windowPatch(layout, panned(zoomed(layout, currentWindow(layout), 2 ** zoom, anchor), pan)));
}

function shareAcross(element: HTMLElement, clientX: number): number {
  const { left, width } = element.getBoundingClientRect();
  return clamp((clientX - left) / width, 0, 1);
}

function followKeys(plot: HTMLElement, layout: Layout, signal: AbortSignal): void {
  const held = new Set<string>();
  let gesture = new Gesture();
  let anchor: number | undefined;
  let frame = 0;
  const direction = (less: string, more: string): number => Number(held.has(more)) - Number(held.has(less));
  const advance = (seconds: number): void => {
    const zoom = direction("w", "s") * DOUBLINGS_PER_SECOND * seconds;
    move(layout, gesture, { zoom, pan: direction("a", "d") * WIDTHS_PER_SECOND * seconds, anchor });
    const before = performance.now();
    cancelAnimationFrame(frame);
    frame = requestAnimationFrame(() => {
      if (held.size > 0) advance(Math.min((performance.now() - before) / 1000, LONGEST_FRAME_SECONDS));
    });
  };
  const press = (event: KeyboardEvent): void => {
    const key = keyOf(event);
    // Some systems send no keyup while the Meta key is down.
    if (event.metaKey) held.clear();
    if (!isShortcut(event) || !["w", "a", "s", "d"].includes(key)) return;
    event.preventDefault();
    if (held.has(key)) return;
    if (held.size === 0) gesture = new Gesture();
    held.add(key);
    advance(TAP_SECONDS);
  };
  addEventListener("keydown", press, { signal });
  addEventListener("keyup", (event) => held.delete(keyOf(event)), { signal });
  addEventListener("blur", () => held.clear(), { signal });
  signal.addEventListener("abort", () => held.clear());
  plot.addEventListener("pointermove", (event) => (anchor = shareAcross(plot, event.clientX)), { signal });
  plot.addEventListener("pointerleave", () => (anchor = undefined), { signal });
}

function wheelMotion(plot: HTMLElement, event: WheelEvent): Motion | undefined {
  const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : WHEEL_LINE_PIXELS;
  const [x, y] = [event.deltaX * unit, event.deltaY * unit];
  // A pinch on a touchpad comes as many small turns with Ctrl, and a notch of a wheel as one large turn.
  if (event.ctrlKey || event.metaKey)
    return { zoom: clamp(y / 70, -0.5, 0.5), anchor: shareAcross(plot, event.clientX) };
  if (Math.abs(x) > Math.abs(y)) return { pan: x / plot.clientWidth };
  return event.shiftKey ? { pan: y / plot.clientWidth } : undefined;
}

function followWheel(plot: HTMLElement, layout: Layout, signal: AbortSignal): void {
  let gesture = new Gesture();
  let lastTurn = 0;
  const turn = (event: WheelEvent): void => {
    const motion = wheelMotion(plot, event);
    if (!motion) return;
    event.preventDefault();
    if (event.timeStamp - lastTurn > WHEEL_PAUSE_MS) gesture = new Gesture();
    lastTurn = event.timeStamp;
    move(layout, gesture, motion);
  };
  // The labels are included, so that Ctrl and the wheel never zoom the page there.
  plot.parentElement?.addEventListener("wheel", turn, { signal, passive: false });
}

function followFingers(plot: HTMLElement, layout: Layout, signal: AbortSignal): void {
  let gesture = new Gesture();
  let before: { middle: number; spread: number } | undefined;
  const touch = (event: TouchEvent): void => {
    const [a, b] = event.touches;
    const now = a &&
      b && {
        middle: shareAcross(plot, (a.clientX + b.clientX) / 2),
        spread: Math.max(Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY), 1),
      };
    if (now && event.cancelable) event.preventDefault();
    if (now && before) {
      const zoom = Math.log2(before.spread / now.spread);
      move(layout, gesture, { zoom, pan: before.middle - now.middle, anchor: before.middle });
    } else gesture = new Gesture();
    before = now;
  };
  for (const type of ["touchstart", "touchmove", "touchend"] as const)
    plot.addEventListener(type, touch, { signal, passive: false });
}

export function useNavigation(plot: { current: HTMLElement | null }): void {
  const { layout } = useSession();
  useLayoutEffect(() => {
    if (!plot.current) return;
    const controller = new AbortController();
    for (const follow of [followKeys, followWheel, followFingers])
      follow(plot.current, layout, controller.signal);
    return () => controller.abort();
  }, [plot, layout]);
}
