// What both modes draw below and above their rows.
import { duration, instant } from "../ui/format";
import type { Look } from "./look";
import { clamp, type Interval, lengthOf, type Scale } from "./scale";

export const AXIS_HEIGHT = 28;
export const LABEL_WIDTH = 240;
const TICK_SPACING = 100;

export interface Easel {
  context: CanvasRenderingContext2D;
  scale: Scale;
  look: Look;
  height: number;
}

export type Band = [top: number, height: number];

export function paintGrid({ context, scale, look, height }: Easel): void {
  context.fillStyle = look.grid;
  for (const ts of scale.ticks(TICK_SPACING).times) context.fillRect(Math.round(scale.x(ts)), 0, 1, height);
}

export function paintTicks({ context, scale, look }: Easel, top: number, height: number): void {
  const { step, times } = scale.ticks(TICK_SPACING);
  for (const ts of times) {
    const x = Math.round(scale.x(ts));
    const text = instant(ts, step);
    context.fillStyle = look.border;
    context.fillRect(x, top, 1, height);
    context.fillStyle = look.faint;
    if (x + 4 + context.measureText(text).width <= scale.width) context.fillText(text, x + 4, top + 8);
  }
}

export function paintAxis(easel: Easel): void {
  const { context, scale, look } = easel;
  context.fillStyle = look.surface;
  context.fillRect(0, 0, scale.width, AXIS_HEIGHT);
  context.fillStyle = look.border;
  context.fillRect(0, AXIS_HEIGHT - 1, scale.width, 1);
  paintTicks(easel, AXIS_HEIGHT - 17, 17);
}

export function paintTint(
  { context, scale, look }: Easel,
  time: Interval,
  bands: Band[],
  opacity = 0.18,
): void {
  const [left, right] = [scale.nearX(time.from), scale.nearX(time.to)];
  context.fillStyle = look.accent;
  context.globalAlpha = opacity;
  for (const [top, height] of bands) context.fillRect(left, top, Math.max(right - left, 1), height);
  context.globalAlpha = 1;
}

/** A bar along the top of the axis, which says how long the time is. */
export function paintMeasure({ context, scale, look }: Easel, time: Interval): void {
  const [left, right] = [scale.nearX(time.from), scale.nearX(time.to)];
  if (right < 0 || left > scale.width) return;
  const text = duration(lengthOf(time));
  const width = context.measureText(text).width + 10;
  const x = clamp((left + right - width) / 2, 0, scale.width - width);
  context.fillStyle = look.accent;
  context.fillRect(left, 5, right - left, 2);
  context.fillRect(x, 0, width, 13);
  context.fillStyle = look.background;
  context.fillText(text, x + 5, 7);
}
