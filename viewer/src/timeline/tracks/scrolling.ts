import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { useKeys } from "../../ui/hooks";
import { AXIS_HEIGHT } from "../axis";
import type { Place } from "../pick";
import { clamp } from "../scale";
import { bandOf } from "./paint_tracks";
import { HEAD_HEIGHT, type Row, type Viewport } from "./rows";

type Scroller = { current: HTMLElement | null };

const KEY_STEP = 3 * HEAD_HEIGHT;

/** They outlive the view. The compact timeline has rows of other heights, and so its own. */
const lastTops = { full: 0, compact: 0 };

export function useScrollTop(scroller: Scroller, isCompact: boolean): number {
  const kind = isCompact ? "compact" : "full";
  const [top, setTop] = useState(lastTops[kind]);
  useLayoutEffect(() => {
    const element = scroller.current;
    if (!element) return;
    const note = (): void => setTop((lastTops[kind] = Math.round(element.scrollTop)));
    element.scrollTop = lastTops[kind];
    note();
    element.addEventListener("scroll", note);
    return () => element.removeEventListener("scroll", note);
  }, [scroller, kind]);
  return top;
}

/** Scrolls as little as it can, once for each pick. It waits for the pane, which opens with the pick. */
export function useScrollToPick(scroller: Scroller, viewport: Viewport, place?: Place, row?: Row): void {
  const done = useRef("");
  useLayoutEffect(() => {
    const element = scroller.current;
    const key = place ? [place.lane, place.ts, place.row].join() : "";
    if (!element || key === done.current || viewport.height === 0) return;
    done.current = key;
    if (!place || !row || viewport.isFixed(row)) return;
    const room = element.clientHeight - AXIS_HEIGHT;
    const [offset, height] = bandOf(place, row);
    const top = row.top + offset;
    const needed = Math.min(height, HEAD_HEIGHT);
    const [least, most] = [top + needed - room, top - viewport.fixedHeight];
    if (element.scrollTop >= least && element.scrollTop <= most) return;
    element.scrollTop = clamp(element.scrollTop, least + height, most - 2 * HEAD_HEIGHT);
  });
}

export function useScrollKeys(scroller: Scroller, viewport: Viewport, isEnabled: boolean): void {
  const by = (pixels: number) => () => scroller.current?.scrollBy(0, pixels);
  const page = viewport.height - AXIS_HEIGHT - viewport.fixedHeight - HEAD_HEIGHT;
  const keys = { ArrowUp: by(-KEY_STEP), ArrowDown: by(KEY_STEP), PageUp: by(-page), PageDown: by(page) };
  useKeys(isEnabled ? keys : {});
}
