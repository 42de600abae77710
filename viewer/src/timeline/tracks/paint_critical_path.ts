// Fades all that is off the critical path, and draws a line along it.
import type { CriticalPath } from "../../api/timeline";
import type { Band } from "../axis";
import { groupedBy } from "../grouping";
import { type Interval, united } from "../scale";
import type { Row } from "./rows";
import type { Scene } from "./scene";

const FADING = 0.72;
const LINE_HEIGHT = 3;

export function paintCriticalPath(scene: Scene, path: CriticalPath, bands: [Row, Band][]): void {
  const { context, scale, look } = scene;
  if (!path.extent) return;
  const [left, right] = [Math.floor(scale.nearX(path.extent[0])), Math.floor(scale.nearX(path.extent[1]))];
  const shown = path.stretches.filter(([, from, to]) => to > scale.shown.from && from < scale.shown.to);
  const byTrack = groupedBy(shown, ([track]) => track);
  const columnsOf = (row: Row): Interval[] =>
    united(
      row.node.tracks
        .flatMap((track) => byTrack.get(track) ?? [])
        .map(([, from, to]) => ({ from: Math.floor(scale.nearX(from)), to: Math.ceil(scale.nearX(to)) })),
    );
  for (const [row, [top, height]] of bands) {
    // The rows below it speak for an open group.
    if (height <= 0 || (row.isOpen && row.node.children.length > 0)) continue;
    const columns = columnsOf(row);
    context.fillStyle = look.background;
    context.globalAlpha = FADING;
    let x = left;
    for (const { from, to } of [...columns, { from: right, to: right }]) {
      if (from > x) context.fillRect(x, top, from - x, height);
      x = to;
    }
    context.globalAlpha = 1;
    context.fillStyle = look.warning;
    for (const { from, to } of row.isHead ? columns : []) context.fillRect(from, top, to - from, LINE_HEIGHT);
  }
}
