import type { Arrows, SpanPlace } from "../../api/timeline";
import type { Point } from "../pointer";
import type { Scale } from "../scale";
import type { Piece } from "../tile_cache";
import type { Scene } from "./scene";

export type Link = [cause: SpanPlace, effect: SpanPlace];

/** Closer together than this on average, arrows hide the spans. */
const PIXELS_PER_ARROW = 14;
const FARTHEST_X = 20_000;

/** None where there are too many to make out. */
export function uncrowdedLinks(pieces: Piece<Arrows>[], { shown, width }: Scale): Link[] {
  if (pieces.some(({ data }) => data.is_crowded)) return [];
  const isShown = ({ ts }: SpanPlace): boolean => ts >= shown.from && ts < shown.to;
  const links = pieces.flatMap(({ data, from, to }) =>
    data.arrows.filter((link) => link[1].ts >= from && link[1].ts < to && link.some(isShown)),
  );
  return links.length * PIXELS_PER_ARROW > width ? [] : links;
}

function traceArrow(context: CanvasRenderingContext2D, tail: Point, head: Point): void {
  const angle = Math.atan2(head.y - tail.y, head.x - tail.x);
  const reach = Math.min(Math.hypot(head.x - tail.x, head.y - tail.y), FARTHEST_X);
  const [near, sign] = Math.abs(head.x) < Math.abs(tail.x) ? [head, -1] : [tail, 1];
  context.beginPath();
  context.moveTo(near.x, near.y);
  context.lineTo(near.x + sign * reach * Math.cos(angle), near.y + sign * reach * Math.sin(angle));
  context.stroke();
  context.beginPath();
  context.moveTo(head.x, head.y);
  for (const turn of [-0.4, 0.4])
    context.lineTo(head.x - 7 * Math.cos(angle + turn), head.y - 7 * Math.sin(angle + turn));
  context.fill();
}

export function paintArrows(
  { context, scale, look }: Scene,
  links: Link[],
  middleOf: (place: SpanPlace) => number | undefined,
  isPicked: boolean,
): void {
  context.strokeStyle = context.fillStyle = look.text;
  context.lineWidth = isPicked ? 1.5 : 1;
  context.globalAlpha = isPicked ? 1 : 0.4;
  for (const [cause, effect] of links) {
    const [tailY, headY] = [middleOf(cause), middleOf(effect)];
    if (tailY === undefined || headY === undefined) continue;
    // An effect that began first was waiting for its cause, which ended it.
    const arrival = effect.ts < cause.ts ? effect.ts + effect.dur : effect.ts;
    traceArrow(context, { x: scale.x(cause.ts), y: tailY }, { x: scale.x(arrival), y: headY });
  }
  context.globalAlpha = 1;
}
