// Draws the tracks after every render, from whatever tiles have come.
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Problem, Source } from "../../api/source";
import type { Arrows, Tile } from "../../api/timeline";
import { freshContext } from "../../ui/canvas";
import { useDimming } from "../dimming";
import { useLook } from "../look";
import { Scale } from "../scale";
import type { TileKind } from "../tile_cache";
import { useTiles } from "../use_tiles";
import { notePickedSpan, spanOf } from "./marks";
import { uncrowdedLinks } from "./paint_arrows";
import { paintTracks, type Picture } from "./paint_tracks";
import { lanesIn, type Row } from "./rows";
import type { Drawn } from "./scene";

function weighTile(tile: Tile): number {
  if (tile.kind === "counter") return 8 * tile.points.length;
  if (tile.kind === "spans") return 10 * tile.boxes.length + 20 * tile.names.length;
  return 10 * tile.columns.length + 14 * tile.nodes.length + 30 * tile.functions.length;
}

export const laneTiles = (source: Source): TileKind<{ lane: number }, Tile> => ({
  ask: (parameters, signal) => source.ask("tile", parameters, signal),
  isExact: (tile) => tile.is_exact,
  weigh: weighTile,
  isPrefetched: true,
});

const arrowTiles = (source: Source): TileKind<object, Arrows> => ({
  ask: (parameters, signal) => source.ask("arrows", parameters, signal),
  isExact: (tile) => !tile.is_crowded,
  isBlank: (tile) => tile.arrows.length === 0,
  weigh: (tile) => 24 * tile.arrows.length,
  isPrefetched: false,
});

/** Links are worth asking for only where single spans can be made out. */
function hasSingleSpans(marks: Map<Row, Drawn[]>): boolean {
  return [...marks].some(
    ([row, drawn]) => row.lane !== undefined && drawn.some((item) => spanOf(item)?.count === 1),
  );
}

/** Down is 1 and up is -1. It is 0 if the window moved since the tracks did. */
function useScrollDirection({ shown: { from, to } }: Scale, scrollTop: number): number {
  const last = useRef({ from, to, scrollTop, direction: 0 });
  const before = last.current;
  const kept = from === before.from && to === before.to ? before.direction : 0;
  last.current = { from, to, scrollTop, direction: Math.sign(scrollTop - before.scrollTop) || kept };
  return last.current.direction;
}

export interface Painting {
  canvas: { current: HTMLCanvasElement | null };
  marksOf: (row: Row | undefined) => Drawn[];
  problem?: Problem;
  retry: () => void;
}

export function usePainting(scale: Scale, picture: Omit<Picture, "tilesOf" | "linksAmong">): Painting {
  const canvas = useRef<HTMLCanvasElement>(null);
  const marks = useRef(new Map<Row, Drawn[]>());
  const [problem, setProblem] = useState<Problem>();
  const [tiles, arrows] = [useTiles(laneTiles), useTiles(arrowTiles)];
  const [look, dimming] = [useLook(), useDimming()];
  const { lanes } = picture.outline;
  const direction = useScrollDirection(scale, picture.viewport.scrollTop);
  // Spans closer together than a pixel cannot be told apart, so their buckets are never narrower.
  const coarser = new Scale(scale.shown, scale.width / Math.SQRT2);
  const scaleOf = (lane: number): Scale => (lanes[lane]?.kind === "spans" ? coarser : scale);
  const askAhead = (): void => {
    for (const row of picture.viewport.ahead(direction))
      for (const lane of lanesIn(row, lanes)) tiles.anticipate({ lane }, scaleOf(lane));
  };
  const paint = (): void => {
    const { height } = picture.viewport;
    if (!canvas.current || scale.width <= 0) return;
    const context = freshContext(canvas.current, { width: scale.width, height });
    const whole: Picture = {
      ...picture,
      tilesOf: (lane) => tiles.cover({ lane }, scaleOf(lane)),
      linksAmong: (drawn) =>
        arrows.inFrame(() => (hasSingleSpans(drawn) ? uncrowdedLinks(arrows.cover({}, scale), scale) : [])),
    };
    tiles.inFrame(() => {
      marks.current = paintTracks({ context, scale, look, height, ...dimming }, whole);
      if (direction !== 0) askAhead();
    });
    canvas.current.setAttribute("aria-busy", String(tiles.isWaiting));
    setProblem(tiles.problem);
    if (picture.pick.spanId !== undefined) notePickedSpan(marks.current.values(), picture.pick.spanId);
  };
  useLayoutEffect(paint);
  const retry = (): void => [tiles, arrows].forEach((cache) => cache.retry());
  return { canvas, marksOf: (row) => (row && marks.current.get(row)) ?? [], problem, retry };
}
