// A thread's samples as a flame chart.
import { at } from "../../api/common";
import { COLUMN_BUCKETS, type StacksTile, THREAD_STATES } from "../../api/timeline";
import { shortName } from "../../ui/format";
import type { Piece } from "../tile_cache";
import { columnsOf, pathTo } from "./columns";
import type { Levels } from "./paint_spans";
import { across, type Block, type Column, fillBlocks, type Frame, type Scene, writeBlocks } from "./scene";

/** Samples leave gaps about as long as their period, and a frame goes on across those. */
const SAMPLING_GAP_NS = 4e6;
const RUNNING = THREAD_STATES.indexOf("running");
const WAITING = THREAD_STATES.indexOf("waiting");

/** A stack with too many frames keeps its first and last ones, and this level stands for the rest. */
export const foldLevel = (levelCount: number): number => Math.ceil(levelCount * 0.75) - 1;

/** Undefined is the fold. */
function shownFrames(leaf: Frame, levelCount: number): (Frame | undefined)[] {
  const path = pathTo(leaf);
  if (path.length <= levelCount) return path;
  const fold = foldLevel(levelCount);
  return [...path.slice(0, fold), undefined, ...path.slice(fold + 1 - levelCount)];
}

/** Adjacent columns, from `first` to before `end`, that have one frame at one level. */
interface Stretch {
  frame?: Frame;
  level: number;
  first: number;
  end: number;
}

/** Only of the levels that are on the canvas, as there may be thousands. */
function stretchesOf({ scale, height }: Scene, columns: Column[], levels: Levels): Stretch[] {
  const widestGap = Math.max(COLUMN_BUCKETS * scale.nsPerPixel, SAMPLING_GAP_NS);
  const firstLevel = Math.max(Math.floor(-levels.top / levels.height), 0);
  const endLevel = Math.ceil((height - levels.top) / levels.height);
  const stretches: Stretch[] = [];
  const latest: (Stretch | undefined)[] = [];
  columns.forEach((column, i) => {
    const isAdjacent = column.from - (columns[i - 1]?.to ?? -Infinity) <= widestGap;
    const frames = shownFrames(column.leaf, levels.count);
    for (let level = firstLevel; level < Math.min(endLevel, frames.length); level++) {
      const [frame, last] = [frames[level], latest[level]];
      if (isAdjacent && last?.end === i && last.frame?.pathHash === frame?.pathHash) last.end++;
      else stretches.push((latest[level] = { frame, level, first: i, end: i + 1 }));
    }
  });
  return stretches;
}

function foldMatches(scene: Scene, columns: Column[], levelCount: number): boolean {
  const fold = foldLevel(levelCount);
  return columns.some(({ leaf }) =>
    pathTo(leaf)
      .slice(fold, fold + 1 - levelCount)
      .some(({ fn }) => !scene.isDimmed(fn)),
  );
}

interface Veil {
  left: number;
  right: number;
  height: number;
  state: number;
}

/** Where the thread did not run. Patterns are slow to fill, so like neighbours are joined. */
function veilsOf({ scale }: Scene, columns: Column[], levels: Levels): Veil[] {
  const veils: Veil[] = [];
  for (const { from, to, leaf, state } of columns) {
    const [left, right] = [Math.round(scale.nearX(from)), Math.round(scale.nearX(to))];
    if (state === RUNNING || left === right) continue;
    const height = Math.min(leaf.depth + 1, levels.count) * levels.height - 1;
    const last = veils.at(-1);
    if (last?.right === left && last.height === height && last.state === state) last.right = right;
    else veils.push({ left, right, height, state });
  }
  return veils;
}

/** Only over the blocks, and as faint as they are. */
function paintVeils({ context, look }: Scene, veils: Veil[], top: number): void {
  context.globalCompositeOperation = "source-atop";
  for (const { left, right, height, state } of veils) {
    context.fillStyle = look.veils[state] ?? "transparent";
    context.fillRect(left, top, right - left, height);
  }
  context.globalCompositeOperation = "source-over";
}

/** One name may lie across both running and waiting, so its colour changes where the state does. */
function writeOnDarkVeils(scene: Scene, blocks: Block[], veils: Veil[], top: number): void {
  const { context, look } = scene;
  const dark = veils.filter(({ state }) => state === WAITING);
  if (!look.isDark || dark.length === 0) return;
  context.save();
  context.beginPath();
  for (const { left, right, height } of dark) context.rect(left, top, right - left, height);
  context.clip();
  writeBlocks(scene, blocks, look.text);
  context.restore();
}

export function paintStacks(
  scene: Scene,
  lane: number,
  pieces: Piece<StacksTile>[],
  levels: Levels,
): Block[] {
  const { scale, look } = scene;
  const all = columnsOf(pieces);
  const blocks: Block[] = [];
  for (const { frame, level, first, end } of stretchesOf(scene, all, levels)) {
    const time = { from: at(all, first).from, to: at(all, end - 1).to };
    const y = levels.top + level * levels.height;
    if (time.to < scale.shown.from || time.from > scale.shown.to) continue;
    const columns = all.slice(first, end);
    const isCut = time.from === pieces[0]?.from || time.to === pieces.at(-1)?.to;
    const { x, width } = across(scene, time.from, time.to);
    const isFoundInFold = !frame && scene.hasSearch && foldMatches(scene, columns, levels.count);
    blocks.push({
      x,
      y,
      width,
      height: levels.height - 1,
      color: frame?.color ?? (isFoundInFold ? look.runnable : look.faint),
      text: frame ? shortName(frame.fn) : "⋯",
      isDim: frame ? scene.isDimmed(frame.fn) : !isFoundInFold,
      subject: { kind: "frame", lane, frame, time, isCut, columns },
    });
  }
  fillBlocks(scene, blocks);
  const veils = veilsOf(scene, all, levels);
  paintVeils(scene, veils, levels.top);
  writeBlocks(scene, blocks);
  writeOnDarkVeils(scene, blocks, veils, levels.top);
  return blocks;
}
