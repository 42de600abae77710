// Thousands of rows, written as pixels.
import type { FunctionInfo } from "../../api/common";
import { BLOCK_LANES, COLUMN_BUCKETS, type DenseTile } from "../../api/timeline";
import { fitted } from "../../ui/canvas";
import { INK } from "../../ui/colors";
import { shortName } from "../../ui/format";
import { AXIS_HEIGHT, type Easel } from "../axis";
import type { Dimming } from "../dimming";
import { bitmapOf, rgbOf } from "../pixels";
import type { Interval } from "../scale";
import { type Piece, tileTime } from "../tile_cache";
import { type Entry, OTHERS_COLOR, type Tally } from "./legend";
import type { ThreadRows } from "./threads";

/** By block. */
export type DenseTiles = Piece<DenseTile>[][];

export interface Cell extends Interval {
  fn: FunctionInfo;
  state: number;
}

type Visit = (from: number, to: number, fn: number, state: number) => void;

/** By state, how opaque a pixel is, for each of four in a row: waiting is pale, and runnable is dashed. */
const OPACITIES = [
  [255, 255, 255, 255],
  [70, 70, 70, 70],
  [230, 230, 40, 40],
];
const DIM_OPACITIES = [18, 18, 18, 18];
const LOWEST_LETTERED_ROW = 13;
const LOWEST_SPACED_ROW = 5;

function visitRuns(piece: Piece<DenseTile>, row: number, visit: Visit): void {
  const runs = piece.data.rows[row % BLOCK_LANES] ?? [];
  const columnLength = COLUMN_BUCKETS * 2 ** piece.address.level;
  let start = tileTime(piece.address).from;
  for (let i = 0; i < runs.length && start < piece.to; i += 3) {
    const end = start + (runs[i] ?? 0) * columnLength;
    const fn = runs[i + 1] ?? -1;
    if (fn >= 0 && end > piece.from)
      visit(Math.max(start, piece.from), Math.min(end, piece.to), fn, runs[i + 2] ?? 0);
    start = end;
  }
}

const piecesOf = (tiles: DenseTiles, row: number): Piece<DenseTile>[] =>
  tiles[Math.floor(row / BLOCK_LANES)] ?? [];

export function cellsOf(tiles: DenseTiles, row: number): Cell[] {
  const cells: Cell[] = [];
  for (const piece of piecesOf(tiles, row)) {
    visitRuns(piece, row, (from, to, place, state) => {
      const [fn, last] = [piece.data.functions[place], cells.at(-1)];
      if (last?.to === from && last.fn.key === fn?.key && last.state === state) last.to = to;
      else if (fn) cells.push({ from, to, fn, state });
    });
  }
  return cells;
}

/** How a function is drawn in this frame, and how much. */
interface Ink extends Tally {
  /** As the low bytes of a pixel. */
  rgb: number;
  isDim: boolean;
}

class Inks {
  readonly byKey = new Map<number, Ink>();
  private readonly byTile = new Map<DenseTile, Ink[]>();

  constructor(
    private readonly dimming: Dimming,
    private readonly legend: Entry[],
  ) {}

  of(tile: DenseTile): Ink[] {
    let inks = this.byTile.get(tile);
    if (!inks) this.byTile.set(tile, (inks = tile.functions.map((fn) => this.inkOf(fn))));
    return inks;
  }

  private inkOf(fn: FunctionInfo): Ink {
    const known = this.byKey.get(fn.key);
    if (known) return known;
    const color = this.legend.find((entry) => entry.fn.key === fn.key)?.color ?? OTHERS_COLOR;
    const ink = { fn, rgb: rgbOf(color), isDim: this.dimming.isDimmed(fn), pixels: 0, runningPixels: 0 };
    this.byKey.set(fn.key, ink);
    return ink;
  }
}

function fillLine({ scale }: Easel, line: Uint32Array, tiles: DenseTiles, row: number, inks: Inks): void {
  for (const piece of piecesOf(tiles, row)) {
    const palette = inks.of(piece.data);
    visitRuns(piece, row, (from, to, fn, state) => {
      const ink = palette[fn];
      const opacities = ink?.isDim ? DIM_OPACITIES : OPACITIES[state];
      if (!ink || !opacities) return;
      const left = Math.max(Math.round(scale.x(from)), 0);
      const right = Math.min(Math.round(scale.x(to)), line.length);
      for (let x = left; x < right; x++) line[x] = ink.rgb | ((opacities[x & 3] ?? 0) << 24);
      if (right <= left) return;
      ink.pixels += right - left;
      if (state === 0) ink.runningPixels += right - left;
    });
  }
}

function letterRows(easel: Easel, dimming: Dimming, rows: ThreadRows, tiles: DenseTiles): void {
  const { context, scale, look } = easel;
  for (const row of rows.tracks.keys()) {
    for (const { from, to, fn, state } of cellsOf(tiles, row)) {
      const left = Math.max(scale.x(from), 0);
      const room = Math.min(scale.x(to), scale.width) - left;
      if (room < 30) continue;
      context.fillStyle = state === 0 && !dimming.isDimmed(fn) ? INK : look.text;
      context.fillText(fitted(context, shortName(fn), room - 6), left + 3, rows.y(row + 0.5));
    }
  }
}

export function paintDense(
  easel: Easel,
  dimming: Dimming,
  rows: ThreadRows,
  tiles: DenseTiles,
  legend: Entry[],
): Tally[] {
  const { context, scale } = easel;
  const count = rows.tracks.length;
  const { lineCount } = rows;
  const { width } = scale;
  const inks = new Inks(dimming, legend);
  const bitmap = bitmapOf(width, lineCount, (pixels) => {
    for (let i = 0; i < lineCount; i++)
      fillLine(easel, pixels.subarray(i * width, (i + 1) * width), tiles, rows.rowOfLine(i), inks);
  });
  context.imageSmoothingEnabled = false;
  context.drawImage(bitmap, 0, AXIS_HEIGHT, width, rows.height);
  if (rows.rowHeight >= LOWEST_SPACED_ROW)
    for (let row = 1; row <= count; row++) context.clearRect(0, Math.round(rows.y(row)) - 1, scale.width, 1);
  if (rows.rowHeight >= LOWEST_LETTERED_ROW) letterRows(easel, dimming, rows, tiles);
  return [...inks.byKey.values()];
}
