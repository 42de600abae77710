import type { Size } from "./hooks";

export const CANVAS_FONT = '11px system-ui, "Liberation Sans", sans-serif';

/** A cleared context in CSS pixels, as sharp as the screen. */
export function freshContext(canvas: HTMLCanvasElement, { width, height }: Size): CanvasRenderingContext2D {
  const [wide, high] = [Math.round(width * devicePixelRatio), Math.round(height * devicePixelRatio)];
  if (canvas.width !== wide || canvas.height !== high) {
    Object.assign(canvas, { width: wide, height: high });
    Object.assign(canvas.style, { width: `${width}px`, height: `${height}px` });
  }
  const context = canvas.getContext("2d");
  if (!context) throw new Error("this browser cannot draw on a canvas");
  context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  context.clearRect(0, 0, width, height);
  context.font = CANVAS_FONT;
  context.textBaseline = "middle";
  return context;
}

const letterWidths = new Map<string, number>();

/** As much of the text as fits in CANVAS_FONT. Empty if that is too little to read. */
export function fitted(context: CanvasRenderingContext2D, text: string, width: number): string {
  const ellipsisWidth = 10;
  let used = 0;
  let kept = 0;
  for (const letter of text) {
    let letterWidth = letterWidths.get(letter);
    if (letterWidth === undefined)
      letterWidths.set(letter, (letterWidth = context.measureText(letter).width));
    used += letterWidth;
    if (used > width) return kept < 2 ? "" : `${text.slice(0, kept)}…`;
    if (used + ellipsisWidth <= width) kept += letter.length;
  }
  return text;
}
