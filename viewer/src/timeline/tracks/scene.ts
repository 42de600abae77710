// What the painters of lanes share.
import type { FunctionInfo } from "../../api/common";
import type { SpanPlace, StacksTile } from "../../api/timeline";
import { fitted } from "../../ui/canvas";
import { INK } from "../../ui/colors";
import type { Easel } from "../axis";
import type { Dimming } from "../dimming";
import { groupedBy } from "../grouping";
import type { Rectangle } from "../plot";
import type { Interval } from "../scale";
import type { Piece } from "../tile_cache";

export type Scene = Easel & Dimming;

/** A function, called along one path. */
export interface Frame {
  fn: FunctionInfo;
  color: string;
  depth: number;
  /** The same for the same path in any tile. */
  pathHash: number;
  parent?: Frame;
}

export interface Column extends Interval {
  leaf: Frame;
  state: number;
  stack: number;
}

export type Subject =
  | { kind: "span"; place: SpanPlace; name: string; count: number }
  /** With no frame, it is where frames were folded away. One that is cut may go on beyond its tiles. */
  | { kind: "frame"; lane: number; frame?: Frame; time: Interval; isCut: boolean; columns: Column[] }
  | { kind: "value"; lane: number; min: number; max: number };

/** Something drawn, that the pointer can find. */
export interface Mark extends Rectangle {
  subject: Subject;
}

/** A thread's states, whose marks are made only when the pointer comes. */
export interface Strip {
  lane: number;
  pieces: Piece<StacksTile>[];
  y: number;
  height: number;
}

export type Drawn = Mark | Strip;

export interface Block extends Mark {
  color: string;
  text: string;
  isDim: boolean;
}

export const DIM_ALPHA = 0.16;
const NARROWEST_TEXT = 22;

/** At least a pixel wide, and clear of the next one if there is room. */
export function across({ scale }: Scene, from: number, to: number): { x: number; width: number } {
  const x = Math.round(scale.nearX(from));
  const width = Math.round(scale.nearX(to)) - x;
  return { x, width: width > 4 ? width - 1 : Math.max(width, 1) };
}

/** Blocks that touch are filled as one. */
function fillAlike(context: CanvasRenderingContext2D, blocks: Block[]): void {
  let [left, right, top, height] = [0, 0, 0, 0];
  for (const block of blocks) {
    if (block.y !== top || block.x < left || block.x > right) {
      context.fillRect(left, top, right - left, height);
      left = right = block.x;
      ({ y: top, height } = block);
    }
    right = Math.max(right, block.x + block.width);
  }
  context.fillRect(left, top, right - left, height);
}

/** One colour at a time, as changing it costs more than a fill. */
export function fillBlocks({ context }: Scene, blocks: Block[]): void {
  for (const [isDim, equallyDim] of groupedBy(blocks, (block) => block.isDim)) {
    context.globalAlpha = isDim ? DIM_ALPHA : 1;
    for (const [color, alike] of groupedBy(equallyDim, (block) => block.color)) {
      context.fillStyle = color;
      fillAlike(context, alike);
    }
  }
  context.globalAlpha = 1;
}

export function writeBlocks({ context, look, scale }: Scene, blocks: Block[], ink = INK): void {
  for (const { x, y, width, height, text, isDim } of blocks) {
    const left = Math.max(x, 0);
    const room = Math.min(x + width, scale.width) - left;
    if (room < NARROWEST_TEXT || height < 12) continue;
    context.fillStyle = isDim ? look.faint : ink;
    context.fillText(fitted(context, text, room - 5), left + 3, y + height / 2 + 0.5);
  }
}
