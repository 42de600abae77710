import { at } from "../../api/common";
import type { SpansTile } from "../../api/timeline";
import { colorOf } from "../../ui/colors";
import type { Piece } from "../tile_cache";
import { across, type Block, fillBlocks, type Scene, writeBlocks } from "./scene";

export interface Levels {
  top: number;
  count: number;
  height: number;
}

interface Style {
  color: string;
  text: string;
}

/** Kernels' names begin alike, and a box has room for little. */
const KERNEL_PREFIX = /^void (?:(?:\w+|\(anonymous namespace\))::)*/;

const stylesOfTiles = new WeakMap<SpansTile, Style[]>();

function stylesOf(tile: SpansTile): Style[] {
  const styles =
    stylesOfTiles.get(tile) ??
    tile.names.map((name) => ({ color: colorOf(name), text: name.replace(KERNEL_PREFIX, "") }));
  stylesOfTiles.set(tile, styles);
  return styles;
}

export function paintSpans(scene: Scene, lane: number, pieces: Piece<SpansTile>[], levels: Levels): Block[] {
  const { shown } = scene.scale;
  const blocks: Block[] = [];
  const crossing = new Set<number>();
  for (const { data, from, to } of pieces) {
    const styles = stylesOf(data);
    const [start, end] = [Math.max(from, shown.from), Math.min(to, shown.to)];
    for (const [ts, dur, row, nameIndex, span, count] of data.boxes) {
      if (row >= levels.count || ts > end || ts + dur < start) continue;
      const isMerged = count > 1;
      if (!isMerged && (ts <= from || ts + dur >= to)) {
        if (crossing.has(span)) continue;
        crossing.add(span);
      }
      const name = at(data.names, nameIndex);
      const { color, text } = at(styles, nameIndex);
      const { x, width } = isMerged
        ? across(scene, Math.max(ts, from), Math.min(ts + dur, to))
        : across(scene, ts, ts + dur);
      blocks.push({
        x,
        y: levels.top + row * levels.height,
        width: dur === 0 ? 2 : width,
        height: levels.height - 1,
        color,
        text: isMerged ? "" : text,
        isDim: scene.isDimmed(name),
        subject: { kind: "span", place: { span, lane, row, ts, dur }, name, count },
      });
    }
  }
  fillBlocks(scene, blocks);
  writeBlocks(scene, blocks);
  return blocks;
}
