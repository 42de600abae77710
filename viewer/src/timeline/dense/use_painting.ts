// Draws dense mode after every render, from whatever tiles have come.
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Problem, Source } from "../../api/source";
import { BLOCK_LANES, type DenseTile } from "../../api/timeline";
import { idsIn } from "../../state/selection";
import { useSession } from "../../state/session";
import { freshContext } from "../../ui/canvas";
import { useArea } from "../area";
import { type Easel, paintAxis, paintGrid, paintMeasure, paintTint } from "../axis";
import { useDimming } from "../dimming";
import { useLook } from "../look";
import type { Scale } from "../scale";
import type { TileKind } from "../tile_cache";
import { useTiles } from "../use_tiles";
import { type Entry, nextLegend } from "./legend";
import { type Cell, cellsOf, type DenseTiles, paintDense } from "./paint_dense";
import type { ThreadRows } from "./threads";

const denseTiles = (source: Source): TileKind<{ block: number; depth: number }, DenseTile> => ({
  ask: (parameters, signal) => source.ask("dense", parameters, signal),
  isExact: () => false,
  weigh: ({ rows, functions }) => rows.reduce((sum, runs) => sum + runs.length / 2, 30 * functions.length),
  isPrefetched: false,
});

const keysOf = (legend: Entry[]): string => legend.map(({ fn }) => fn.key).join();

function useSelectionPainter(rows: ThreadRows): (easel: Easel) => void {
  const { run } = useSession();
  const { time, tracks } = useArea();
  return (easel) => {
    const selected = idsIn(tracks, run.tracks.length);
    const bands = rows.bandsOf((track) => !tracks || selected.has(track));
    if (time ?? tracks) paintTint(easel, time ?? easel.scale.shown, bands, 0.35);
    paintAxis(easel);
    if (time) paintMeasure(easel, time);
  };
}

export interface DensePainting {
  canvas: { current: HTMLCanvasElement | null };
  cellsOf: (row: number) => Cell[];
  legend: Entry[];
  problem?: Problem;
  retry: () => void;
}

export function useDensePainting(
  scale: Scale,
  height: number,
  rows: ThreadRows,
  depth: number,
): DensePainting {
  const canvas = useRef<HTMLCanvasElement>(null);
  const drawn = useRef<{ tiles: DenseTiles; wholeDepth: number }>({ tiles: [], wholeDepth: depth });
  const [legend, setLegend] = useState<Entry[]>([]);
  const [problem, setProblem] = useState<Problem>();
  const [cache, look, dimming] = [useTiles(denseTiles), useLook(), useDimming()];
  const paintSelection = useSelectionPainter(rows);
  const paint = (): void => {
    if (!canvas.current || scale.width <= 0) return;
    const { wholeDepth } = drawn.current;
    const tiles = cache.inFrame(() =>
      Array.from({ length: Math.ceil(rows.tracks.length / BLOCK_LANES) }, (_, block) => {
        const pieces = cache.cover({ block, depth }, scale);
        return pieces.length > 0 || cache.problem ? pieces : cache.peek({ block, depth: wholeDepth }, scale);
      }),
    );
    drawn.current = { tiles, wholeDepth: cache.isWaiting ? wholeDepth : depth };
    const easel = {
      context: freshContext(canvas.current, { width: scale.width, height }),
      scale,
      look,
      height,
    };
    paintGrid(easel);
    const next = nextLegend(legend, paintDense(easel, dimming, rows, tiles, legend));
    paintSelection(easel);
    const isNew = (!cache.isWaiting || legend.length === 0) && keysOf(next) !== keysOf(legend);
    canvas.current.setAttribute("aria-busy", String(cache.isWaiting));
    if (isNew) setLegend(next);
    setProblem(cache.problem);
  };
  useLayoutEffect(paint);
  const retry = (): void => cache.retry();
  return { canvas, cellsOf: (row) => cellsOf(drawn.current.tiles, row), legend, problem, retry };
}
