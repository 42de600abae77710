// One frame of the tracks' canvas.
import { at } from "../../api/common";
import type { CounterTile, CriticalPath, SpansTile, StacksTile, Tile } from "../../api/timeline";
import { AXIS_HEIGHT, type Band, paintAxis, paintGrid, paintMeasure, paintTint } from "../axis";
import { type Pick, type Place, timeOf } from "../pick";
import type { Interval } from "../scale";
import type { Piece } from "../tile_cache";
import { type Link, paintArrows } from "./paint_arrows";
import { paintCounter } from "./paint_counter";
import { paintCriticalPath } from "./paint_critical_path";
import { paintSpans } from "./paint_spans";
import { foldLevel, paintStacks } from "./paint_stacks";
import { paintStates } from "./paint_states";
import {
  HEAD_HEIGHT,
  LANE_PADDING,
  lanesIn,
  LEVEL_HEIGHT,
  type Outline,
  type Row,
  type Viewport,
} from "./rows";
import type { Drawn, Scene } from "./scene";

export interface Picture {
  outline: Outline;
  viewport: Viewport;
  tilesOf: (lane: number) => Piece<Tile>[];
  /** The row that shows a lane, if only in a summary. */
  rowOf: (lane: number) => Row | undefined;
  linksAmong: (drawn: Map<Row, Drawn[]>) => Link[];
  pick: Pick;
  selectedTime?: Interval;
  isSelected: (row: Row) => boolean;
  criticalPath?: CriticalPath;
}

function paintLane(scene: Scene, picture: Picture, id: number, band: Band, levelCount?: number): Drawn[] {
  const lane = at(picture.outline.lanes, id);
  const pieces = picture.tilesOf(id);
  const [top, height] = band;
  const levels = levelCount ? { top, count: levelCount, height: LEVEL_HEIGHT } : { top, count: 1, height };
  if (lane.kind === "counter") return paintCounter(scene, id, lane, pieces as Piece<CounterTile>[], band);
  if (lane.kind === "spans") return paintSpans(scene, id, pieces as Piece<SpansTile>[], levels);
  const stacks = pieces as Piece<StacksTile>[];
  return levelCount ? paintStacks(scene, id, stacks, levels) : paintStates(scene, id, stacks, band);
}

function paintSummary(scene: Scene, picture: Picture, row: Row, y: number): Drawn[] {
  const isStacks = (lane: number): boolean => picture.outline.lanes[lane]?.kind === "stacks";
  const lanes = lanesIn(row, picture.outline.lanes);
  const isOneThread = lanes.length === 1 && lanes.every(isStacks);
  const room = isOneThread ? 10 : HEAD_HEIGHT - 2 * LANE_PADDING;
  const pitch = Math.floor(room / lanes.length);
  const top = y + (HEAD_HEIGHT - room) / 2;
  const height = lanes.length > 1 ? pitch - 1 : pitch;
  return lanes.flatMap((lane, i) => paintLane(scene, picture, lane, [top + i * pitch, height]));
}

function paintRow(scene: Scene, picture: Picture, row: Row): Drawn[] {
  const y = picture.viewport.y(row);
  if (row.lane === undefined) return paintSummary(scene, picture, row, y);
  return paintLane(scene, picture, row.lane, [y + LANE_PADDING, row.height - 2 * LANE_PADDING], row.levels);
}

function uncovered(viewport: Viewport, row: Row): Band {
  const top = Math.max(viewport.y(row), viewport.ceiling(row));
  return [top, viewport.y(row) + row.height - top];
}

function paintBackground(scene: Scene, { viewport }: Picture): void {
  const { context, look, scale } = scene;
  context.globalCompositeOperation = "destination-over";
  for (const row of viewport.visible) {
    const [top, height] = uncovered(viewport, row);
    context.fillStyle = look.border;
    if (row.isHead && top === viewport.y(row) && top > AXIS_HEIGHT) context.fillRect(0, top, scale.width, 1);
    context.fillStyle = look.surface;
    if (row.node.children.length > 0 && row.isOpen) context.fillRect(0, top, scale.width, height);
  }
  paintGrid(scene);
  context.globalCompositeOperation = "source-over";
}

/** Where it is within its row. A stretch of samples reaches from its frame to the foot of the lane. */
export function bandOf(place: Place, row: Row): Band {
  if (row.lane !== place.lane) return [LANE_PADDING, HEAD_HEIGHT - 2 * LANE_PADDING];
  const level = place.row ?? 0;
  if ("span" in place)
    return [LANE_PADDING + Math.min(level, row.levels - 1) * LEVEL_HEIGHT, LEVEL_HEIGHT - 1];
  const first = row.isFolded ? Math.min(level, foldLevel(row.levels)) : Math.min(level, row.levels - 1);
  return [LANE_PADDING + first * LEVEL_HEIGHT, (row.levels - first) * LEVEL_HEIGHT - 1];
}

function paintPick({ context, scale, look }: Scene, { pick, rowOf, viewport }: Picture): void {
  const row = pick.place && rowOf(pick.place.lane);
  if (!pick.place || !row) return;
  const { from, to } = timeOf(pick.place);
  const [offset, height] = bandOf(pick.place, row);
  const bottom = viewport.y(row) + offset + height;
  const top = Math.max(bottom - height, viewport.ceiling(row));
  if (bottom <= top) return;
  const [left, right] = [Math.round(scale.nearX(from)), Math.round(scale.nearX(to))];
  context.strokeStyle = look.text;
  context.lineWidth = 2;
  context.strokeRect(left - 1, top - 1, Math.max(right - left, 2) + 1, bottom - top + 2);
}

function paintLinks(scene: Scene, { pick, rowOf, viewport }: Picture, links: Link[]): void {
  const middleOf = (place: Place, mayBeHidden: boolean): number | undefined => {
    const row = rowOf(place.lane);
    if (!row) return undefined;
    const [offset, height] = bandOf(place, row);
    const y = viewport.y(row) + offset + height / 2;
    const isHidden = row.lane !== place.lane || y < viewport.ceiling(row) || y > viewport.height;
    return isHidden && !mayBeHidden ? undefined : Math.max(y, viewport.ceiling(row));
  };
  paintArrows(scene, links, (place) => middleOf(place, false), false);
  const span = pick.details.data;
  if (!span) return;
  const own = span.effects.map((effect): Link => [span, effect]);
  if (span.cause) own.push([span.cause, span]);
  paintArrows(scene, own, (place) => middleOf(place, true), true);
}

export function paintTracks(scene: Scene, picture: Picture): Map<Row, Drawn[]> {
  const { context, scale, look } = scene;
  const { viewport, selectedTime } = picture;
  const marks = new Map<Row, Drawn[]>();
  for (const row of viewport.visible) {
    if (viewport.isFixed(row)) context.clearRect(0, viewport.y(row), scale.width, row.height);
    marks.set(row, paintRow(scene, picture, row));
  }
  paintBackground(scene, picture);
  if (picture.criticalPath) {
    const bands = viewport.visible.map((row): [Row, Band] => [row, uncovered(viewport, row)]);
    paintCriticalPath(scene, picture.criticalPath, bands);
  }
  context.fillStyle = look.faint;
  if (viewport.fixedHeight > 0) context.fillRect(0, AXIS_HEIGHT + viewport.fixedHeight - 1, scale.width, 1);
  const selected = viewport.visible.filter(picture.isSelected).map((row) => uncovered(viewport, row));
  if (selectedTime) paintTint(scene, selectedTime, selected);
  paintLinks(scene, picture, picture.linksAmong(marks));
  paintPick(scene, picture);
  paintAxis(scene);
  const measured =
    selectedTime ?? (picture.pick.span && picture.pick.span.dur > 0 && timeOf(picture.pick.span));
  if (measured) paintMeasure(scene, measured);
  return marks;
}
