import type { CounterTile, Lane } from "../../api/timeline";
import type { Band } from "../axis";
import type { Piece } from "../tile_cache";
import type { Mark, Scene } from "./scene";

/** Steps, on a scale that is the same for the whole run and includes zero. */
export function paintCounter(
  { context, scale, look }: Scene,
  lane: number,
  { min: lowest = 0, max: highest = 0 }: Lane,
  pieces: Piece<CounterTile>[],
  [top, height]: Band,
): Mark[] {
  const [floor, ceiling] = [Math.min(lowest, 0), Math.max(highest, 0)];
  const yOf = (value: number): number =>
    Math.round(top + ((height - 1) * (ceiling - value)) / (ceiling - floor || 1)) +
    (ceiling === floor ? height - 1 : 0);
  const marks: Mark[] = [];
  const [area, line] = [new Path2D(), new Path2D()];
  for (const { data, from, to } of pieces) {
    data.points.forEach(([ts, min, max, last], i) => {
      const until = data.points[i + 1]?.[0] ?? Math.max(data.end, ts + 1);
      if (until <= Math.max(from, scale.shown.from) || ts >= Math.min(to, scale.shown.to)) return;
      const x = Math.round(scale.nearX(Math.max(ts, from)));
      const width = Math.max(Math.round(scale.nearX(Math.min(until, to))) - x, 1);
      const before = data.points[i - 1]?.[3] ?? last;
      const [high, low] = [yOf(Math.max(max, before)), yOf(Math.min(min, before))];
      area.rect(x, Math.min(yOf(last), yOf(0)), width, Math.abs(yOf(last) - yOf(0)));
      line.rect(x, yOf(last), width, 1);
      if (ts >= from) line.rect(x, high, 1, low - high + 1);
      marks.push({ x, y: top, width, height, subject: { kind: "value", lane, min, max } });
    });
  }
  context.fillStyle = look.running;
  context.globalAlpha = 0.22;
  context.fill(area);
  context.globalAlpha = 1;
  context.fill(line);
  return marks;
}
