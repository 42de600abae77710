// The window is the time that the timeline shows.
import type { Layout } from "../api/timeline";
import { address, navigate, numbersIn, parameter, type Patch, useParameter } from "../state/address";
import { useSession } from "../state/session";
import { clamp, type Interval, lengthOf } from "./scale";

const SHORTEST_NS = 500;

export const wholeRun = ({ start, end }: Layout): Interval => ({ from: start, to: Math.max(end, start + 1) });

function allowedLength(layout: Layout, length: number): number {
  return Math.min(Math.max(Math.round(length), SHORTEST_NS), lengthOf(wholeRun(layout)));
}

function withinRun(layout: Layout, wanted: Interval): Interval {
  const run = wholeRun(layout);
  const length = allowedLength(layout, lengthOf(wanted));
  const from = clamp(Math.round((wanted.from + wanted.to - length) / 2), run.from, run.to - length);
  return { from, to: from + length };
}

function parsedWindow(layout: Layout, text: string | undefined): Interval {
  const [from, to] = numbersIn(text);
  const isValid = from !== undefined && to !== undefined && from < to && Number.isFinite(to - from);
  return isValid ? withinRun(layout, { from, to }) : wholeRun(layout);
}

export const currentWindow = (layout: Layout): Interval => parsedWindow(layout, parameter("window"));

export function useWindow(): Interval {
  return parsedWindow(useSession().layout, useParameter("window"));
}

export function windowPatch(layout: Layout, wanted: Interval): Patch {
  const { from, to } = withinRun(layout, wanted);
  return { window: to - from === lengthOf(wholeRun(layout)) ? undefined : `${from},${to}` };
}

/** The time at `anchor`, a share of the width, stays where it is. A factor below 1 zooms in. */
export function zoomed(layout: Layout, shown: Interval, factor: number, anchor: number): Interval {
  const length = allowedLength(layout, lengthOf(shown) * factor);
  const from = shown.from + (lengthOf(shown) - length) * anchor;
  return { from, to: from + length };
}

export function panned(shown: Interval, widths: number): Interval {
  const shift = lengthOf(shown) * widths;
  return { from: shown.from + shift, to: shown.to + shift };
}

/** With a margin of so many times its length on each side. */
export function around(interval: Interval, margin: number): Interval {
  const extra = lengthOf(interval) * margin;
  return { from: interval.from - extra, to: interval.to + extra };
}

/** Many steps that Back undoes as one. */
export class Gesture {
  private reached?: URLSearchParams;

  step(patch: Patch): void {
    const before = address.value;
    navigate(patch, before === this.reached ? "replace" : "push");
    if (address.value !== before) this.reached = address.value;
  }
}
