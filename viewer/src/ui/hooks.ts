import { useLayoutEffect, useState } from "preact/hooks";

export interface Size {
  width: number;
  height: number;
}

/** The room inside an element, without its scroll bars. */
export function useSize(ref: { current: HTMLElement | null }): Size {
  const [size, setSize] = useState({ width: 0, height: 0 });
  useLayoutEffect(() => {
    const element = ref.current;
    if (!element) return;
    const measure = (): void => {
      const { clientWidth: width, clientHeight: height } = element;
      setSize((old) => (old.width === width && old.height === height ? old : { width, height }));
    };
    measure();
    const observer = new ResizeObserver(measure);
    observer.observe(element);
    return () => observer.disconnect();
  }, [ref]);
  return size;
}

/** A letter's key is in lower case. */
export function keyOf(event: KeyboardEvent): string {
  return event.key.length === 1 ? event.key.toLowerCase() : event.key;
}

/** Whether it is meant for the page, and not for a text box, a dialog or the browser. */
export function isShortcut(event: KeyboardEvent): boolean {
  const takers = `input, select, textarea, dialog${event.key === "Enter" ? ", button" : ""}`;
  const isTaken = event.target instanceof Element && event.target.closest(takers);
  return !isTaken && !event.ctrlKey && !event.metaKey && !event.altKey && !event.defaultPrevented;
}

export function useKeys(actions: Record<string, (() => void) | undefined>): void {
  useLayoutEffect(() => {
    const onKey = (event: KeyboardEvent): void => {
      const action = isShortcut(event) && actions[keyOf(event)];
      if (!action) return;
      event.preventDefault();
      // The keys have moved on from a button that was clicked, and Enter is to follow them.
      if (event.target instanceof HTMLButtonElement) event.target.blur();
      action();
    };
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  });
}

/** Follows the pointer from a press until it is let go. */
export function drag(
  press: PointerEvent,
  move: (event: PointerEvent) => void,
  end?: (event: PointerEvent) => void,
): void {
  const controller = new AbortController();
  const { signal } = controller;
  const finish = (event: PointerEvent): void => {
    controller.abort();
    end?.(event);
  };
  (press.currentTarget as Element).setPointerCapture(press.pointerId);
  addEventListener("pointermove", move, { signal });
  addEventListener("pointerup", finish, { signal });
  addEventListener("pointercancel", finish, { signal });
}
