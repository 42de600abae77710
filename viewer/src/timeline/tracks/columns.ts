// The sampled stacks of several tiles as one sequence.
import { at } from "../../api/common";
import type { StacksTile } from "../../api/timeline";
import { functionColor } from "../../ui/colors";
import type { Piece } from "../tile_cache";
import type { Column, Frame } from "./scene";

const framesOfTiles = new WeakMap<StacksTile, Frame[]>();

function framesOf(tile: StacksTile): Frame[] {
  const known = framesOfTiles.get(tile);
  if (known) return known;
  const colors = tile.functions.map(functionColor);
  const frames: Frame[] = [];
  for (const [parentIndex, fnIndex] of tile.nodes) {
    const parent = parentIndex < 0 ? undefined : at(frames, parentIndex);
    const fn = at(tile.functions, fnIndex);
    const mixed = Math.imul((parent?.pathHash ?? 1) ^ fn.key, 0x9e3779b1);
    const depth = parent ? parent.depth + 1 : 0;
    frames.push({ fn, color: at(colors, fnIndex), depth, pathHash: mixed ^ (mixed >>> 15), parent });
  }
  framesOfTiles.set(tile, frames);
  return frames;
}

export function columnsOf(pieces: Piece<StacksTile>[]): Column[] {
  const columns: Column[] = [];
  for (const { data, from, to } of pieces) {
    const frames = framesOf(data);
    for (const [ts, end, node, state, stack] of data.columns) {
      const leaf = frames[node];
      if (leaf && end > from && ts < to)
        columns.push({ from: Math.max(ts, from), to: Math.min(end, to), leaf, state, stack });
    }
  }
  return columns;
}

/** From the root down. */
export function pathTo(leaf: Frame): Frame[] {
  const path = new Array<Frame>(leaf.depth + 1);
  for (let frame: Frame | undefined = leaf; frame; frame = frame.parent) path[frame.depth] = frame;
  return path;
}

export function columnNear(columns: Column[], ts: number): Column {
  return columns.find(({ to }) => to > ts) ?? at(columns, columns.length - 1);
}
