import { NotExported, Problem } from "../api/source";
import { type Layout, TILE_BUCKETS, type TileAddress } from "../api/timeline";
import { Store } from "../state/store";
import { clamp, type Interval, type Scale } from "./scale";

/** A tile, and the time for which it is to be drawn. */
export interface Piece<Data> extends Interval {
  data: Data;
  address: TileAddress;
}

/** A series is the parameters that tell one row of tiles from another, such as the lane. */
export interface TileKind<Series, Data> {
  ask(parameters: Series & TileAddress, signal: AbortSignal): Promise<Data>;
  isExact(data: Data): boolean;
  /** About how many numbers it holds. */
  weigh(data: Data): number;
  /** Whether the tiles on either side of the window are asked for, once those in it have come. */
  isPrefetched: boolean;
}

interface Entry<Data> {
  data?: Data;
  problem?: Problem;
  weight: number;
  usedInFrame: number;
  shownInFrame?: number;
}

const CAPACITY = 4_000_000;
const ENTRY_WEIGHT = 200;
/** A stand-in is looked for among finer tiles once the nearest coarser one is more levels away than this. */
const NEAR_LEVELS = 2;

const tileLength = (level: number): number => TILE_BUCKETS * 2 ** level;
const parentOf = ({ level, index }: TileAddress): TileAddress => ({
  level: level + 1,
  index: Math.floor(index / 2),
});

export function tileTime({ level, index }: TileAddress): Interval {
  return { from: index * tileLength(level), to: (index + 1) * tileLength(level) };
}

function joined<Data>(pieces: Piece<Data>[]): Piece<Data>[] {
  const result: Piece<Data>[] = [];
  for (const piece of pieces) {
    const last = result.at(-1);
    if (last?.data === piece.data && last.to === piece.from) last.to = piece.to;
    else result.push(piece);
  }
  return result;
}

/** Asks for what a frame lacks, takes back what the next no longer needs, and forgets the longest unused. */
export class TileCache<Series extends object, Data> {
  /** Changes when a frame would look different. */
  readonly revision = new Store(0);
  /** These two are of the latest frame. */
  isWaiting = false;
  problem?: Problem;

  private readonly entries = new Map<string, Entry<Data>>();
  private readonly requests = new Map<string, AbortController>();
  private frame = 0;
  private weight = 0;

  constructor(
    private readonly layout: Layout,
    private readonly kind: TileKind<Series, Data>,
  ) {}

  /** All that `draw` asks for is asked in one turn, so the source can send it together. */
  inFrame<Result>(draw: () => Result): Result {
    this.frame++;
    this.isWaiting = false;
    this.problem = undefined;
    const result = draw();
    this.abortUnused();
    if (this.weight > CAPACITY) this.evict();
    return result;
  }

  /** The best that is at hand, in order of time. What is missing is asked for. */
  cover(series: Series, scale: Scale): Piece<Data>[] {
    const { level, first, last } = this.tilesOf(scale);
    let isComplete = true;
    for (let index = first; index <= last; index++) {
      const entry = this.obtain(series, { level, index });
      if (entry.data) continue;
      entry.shownInFrame = this.frame;
      isComplete = false;
      if (entry.problem) this.problem = entry.problem;
      else this.isWaiting = true;
    }
    for (const index of isComplete && this.kind.isPrefetched ? [first - 1, last + 1] : []) {
      const { from, to } = tileTime({ level, index });
      if (to > this.layout.start && from < this.layout.end) this.obtain(series, { level, index });
    }
    return this.peek(series, scale);
  }

  /** Like `cover`, but asks for nothing. */
  peek(series: Series, scale: Scale): Piece<Data>[] {
    const { level, first, last } = this.tilesOf(scale);
    const pieces = [];
    for (let index = first; index <= last; index++)
      pieces.push(...this.standIns(series, { level, index }, NEAR_LEVELS));
    return joined(pieces);
  }

  retry(): void {
    for (const [key, entry] of this.entries) if (entry.problem) this.forget(key, entry);
    this.revision.set(this.revision.value + 1);
  }

  private tilesOf({ nsPerPixel, shown }: Scale): { level: number; first: number; last: number } {
    const { finest_level, coarsest_level } = this.layout;
    const level = clamp(Math.round(Math.log2(nsPerPixel)), finest_level, coarsest_level);
    const length = tileLength(level);
    return { level, first: Math.floor(shown.from / length), last: Math.floor((shown.to - 1) / length) };
  }

  private keyOf(series: Series, { level, index }: TileAddress): string {
    return `${Object.values(series).join()}/${level}/${index}`;
  }

  private nearest(series: Series, from: TileAddress): { entry: Entry<Data>; piece: Piece<Data> } | undefined {
    for (let address = from; address.level <= this.layout.coarsest_level; address = parentOf(address)) {
      const entry = this.entries.get(this.keyOf(series, address));
      if (!entry?.data) continue;
      entry.usedInFrame = this.frame;
      return { entry, piece: { data: entry.data, address, ...tileTime(from) } };
    }
    return undefined;
  }

  private standIns(series: Series, address: TileAddress, levelsDown: number): Piece<Data>[] {
    const piece = this.nearest(series, address)?.piece;
    if (piece && (piece.address.level - address.level <= NEAR_LEVELS || this.kind.isExact(piece.data)))
      return [piece];
    if (levelsDown === 0) return piece ? [piece] : [];
    return [0, 1].flatMap((half) =>
      this.standIns(series, { level: address.level - 1, index: 2 * address.index + half }, levelsDown - 1),
    );
  }

  /** The entry that will serve: the tile's own, an exact one above it, or the nearest that was exported. */
  private obtain(series: Series, wanted: TileAddress): Entry<Data> {
    const held = this.nearest(series, wanted);
    if (held && this.kind.isExact(held.piece.data)) return held.entry;
    for (let address = wanted; ; address = parentOf(address)) {
      const entry = this.entries.get(this.keyOf(series, address)) ?? this.request(series, address);
      entry.usedInFrame = this.frame;
      if (!(entry.problem instanceof NotExported) || address.level >= this.layout.coarsest_level)
        return entry;
    }
  }

  private request(series: Series, address: TileAddress): Entry<Data> {
    const key = this.keyOf(series, address);
    const entry: Entry<Data> = { weight: 0, usedInFrame: this.frame };
    const controller = new AbortController();
    const settle = (outcome: { data?: Data; problem?: Problem }): void => {
      if (controller.signal.aborted) return;
      this.requests.delete(key);
      Object.assign(entry, outcome);
      entry.weight = ENTRY_WEIGHT + (outcome.data ? this.kind.weigh(outcome.data) : 0);
      this.weight += entry.weight;
      if (entry.shownInFrame === this.frame) this.revision.set(this.revision.value + 1);
    };
    this.entries.set(key, entry);
    this.requests.set(key, controller);
    this.kind.ask({ ...series, ...address }, controller.signal).then(
      (data) => settle({ data }),
      (thrown) => settle({ problem: Problem.of(thrown) }),
    );
    return entry;
  }

  private abortUnused(): void {
    for (const [key, controller] of this.requests) {
      if (this.entries.get(key)?.usedInFrame === this.frame) continue;
      controller.abort();
      this.requests.delete(key);
      this.entries.delete(key);
    }
  }

  private evict(): void {
    for (const [key, entry] of [...this.entries].sort(([, a], [, b]) => a.usedInFrame - b.usedInFrame)) {
      if (this.weight <= 0.75 * CAPACITY || entry.usedInFrame === this.frame) return;
      this.forget(key, entry);
    }
  }

  private forget(key: string, entry: Entry<Data>): void {
    this.entries.delete(key);
    this.weight -= entry.weight;
  }
}
