// Drawing by writing pixels, which is faster than thousands of fills.

const scratch = document.createElement("canvas");
let memory = new Uint32Array(0);

/** A colour such as "#77aadd", as the low bytes of a pixel. */
export function rgbOf(color: string): number {
  const hex = parseInt(color.slice(1), 16);
  return (hex >> 16) | (hex & 0xff00) | ((hex & 0xff) << 16);
}

/** The result can be drawn until the next call. */
export function bitmapOf(
  width: number,
  height: number,
  fill: (pixels: Uint32Array) => void,
): HTMLCanvasElement {
  const count = width * height;
  if (memory.length < count) memory = new Uint32Array(count);
  fill(memory.subarray(0, count).fill(0));
  if (scratch.width !== width || scratch.height !== height) Object.assign(scratch, { width, height });
  const image = new ImageData(new Uint8ClampedArray(memory.buffer, 0, 4 * count), width, height);
  scratch.getContext("2d")?.putImageData(image, 0, 0);
  return scratch;
}
