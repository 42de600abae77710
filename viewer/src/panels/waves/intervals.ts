// Paints any number of intervals in time proportional to those in sight.
import type { Scale } from "./cycle_plot";

/** How many of the items, which are in order of time, begin at or before the cycle. */
export function countUntil<Item>(
  items: readonly Item[],
  cycle: number,
  timeOf: (item: Item) => number,
): number {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (timeOf(items[middle] as Item) <= cycle) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** The places of those that may be in sight, where each begins with its time and few overlap. */
export function inSight(items: readonly [number, ...number[]][], { first, end }: Scale): [number, number] {
  const until = (cycle: number): number => countUntil(items, cycle, ([time]) => time);
  return [Math.max(until(first) - 2, 0), until(end)];
}

/** Intervals that are wide enough are boxes. The others fill a share of their pixel's height. */
export class Band {
  private readonly shares = new Map<string, Float32Array>();

  constructor(
    private readonly context: CanvasRenderingContext2D,
    private readonly scale: Scale,
    readonly top: number,
    readonly height: number,
  ) {}

  add(begin: number, end: number, color: string): void {
    const [left, right] = [
      Math.max(this.scale.x(begin), -2),
      Math.min(this.scale.x(end), this.scale.width + 2),
    ];
    if (right - left >= 2) {
      this.context.fillStyle = color;
      this.context.fillRect(left, this.top, right - left - (right - left > 5 ? 0.6 : 0), this.height);
      return;
    }
    let shares = this.shares.get(color);
    if (!shares) this.shares.set(color, (shares = new Float32Array(Math.ceil(this.scale.width))));
    for (let x = Math.max(Math.floor(left), 0); x < Math.min(right, shares.length); x++)
      shares[x] = (shares[x] ?? 0) + Math.min(right, x + 1) - Math.max(left, x);
  }

  finish(): void {
    const filled = new Float32Array(Math.ceil(this.scale.width));
    // The same order in every band, with pale colours, which have more digits, on top.
    for (const [color, shares] of [...this.shares].sort(
      ([a], [b]) => a.length - b.length || (a < b ? -1 : 1),
    )) {
      this.context.fillStyle = color;
      shares.forEach((share, x) => {
        const [below, above] = [filled[x] ?? 0, Math.min((filled[x] ?? 0) + share, 1)];
        if (above > below)
          this.context.fillRect(x, this.top + this.height * (1 - above), 1, this.height * (above - below));
        filled[x] = above;
      });
    }
  }
}
