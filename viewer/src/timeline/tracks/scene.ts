// What the painters of lanes share.
import { at, type FunctionInfo } from "../../api/common";
import type { SpanPlace, StacksTile } from "../../api/timeline";
import { fitted } from "../../ui/canvas";
import { INK } from "../../ui/colors";
import type { Easel } from "../axis";
import type { Dimming } from "../dimming";
import { bitmapOf, rgbOf } from "../pixels";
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
const MOST_SINGLE_FILLS = 80;

/** At least a pixel wide, and clear of the next one if there is room. */
export function across({ scale }: Scene, from: number, to: number): { x: number; width: number } {
  const x = Math.round(scale.nearX(from));
  const width = Math.round(scale.nearX(to)) - x;
  return { x, width: width > 4 ? width - 1 : Math.max(width, 1) };
}

const rgbs = new Map<string, number>();

function pixelOf({ color, isDim }: Block): number {
  let rgb = rgbs.get(color);
  if (rgb === undefined) rgbs.set(color, (rgb = rgbOf(color)));
  return rgb | ((isDim ? Math.round(255 * DIM_ALPHA) : 255) << 24);
}

/** Each level is written as one line of pixels, which is then stretched to the blocks' height. */
function fillAsLines({ context, scale: { width } }: Scene, blocks: Block[]): void {
  const lines = new Map<number, number>();
  for (const { y } of blocks) if (!lines.has(y)) lines.set(y, lines.size);
  const bitmap = bitmapOf(width, lines.size, (pixels) => {
    for (const block of blocks) {
      const [start, pixel] = [(lines.get(block.y) ?? 0) * width, pixelOf(block)];
      const end = Math.min(block.x + block.width, width);
      for (let x = Math.max(block.x, 0); x < end; x++) pixels[start + x] = pixel;
    }
  });
  context.imageSmoothingEnabled = false;
  for (const [y, line] of lines)
    context.drawImage(bitmap, 0, line, width, 1, 0, y, width, at(blocks, 0).height);
}

/** They are of one lane, and so of one height. */
export function fillBlocks(scene: Scene, blocks: Block[]): void {
  if (blocks.length > MOST_SINGLE_FILLS) return fillAsLines(scene, blocks);
  const { context } = scene;
  for (const { x, y, width, height, color, isDim } of blocks) {
    context.globalAlpha = isDim ? DIM_ALPHA : 1;
    context.fillStyle = color;
    context.fillRect(x, y, width, height);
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
