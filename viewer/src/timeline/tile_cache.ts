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
  /** Whether it draws nothing. */
  isBlank?(data: Data): boolean;
  /** About how many numbers it holds. */
  weigh(data: Data): number;
  /** Whether the tiles on either side of the window are asked for, once those in it have come. */
  isPrefetched: boolean;
}

interface Entry<Data> {
  shelf: Map<number, Entry<Data>>;
  slot: number;
  data?: Data;
  problem?: Problem;
  weight: number;
  usedInFrame: number;
  shownInFrame?: number;
}

/** The tiles of one series, by slot. */
interface Shelf<Series, Data> {
  series: Series;
  entries: Map<number, Entry<Data>>;
}

const CAPACITY = 4_000_000;
const ENTRY_WEIGHT = 200;
/** A stand-in is looked for among finer tiles once the nearest coarser one is more levels away than this. */
const NEAR_LEVELS = 2;

const tileLength = (level: number): number => TILE_BUCKETS * 2 ** level;
const slotOf = ({ level, index }: TileAddress): number => index * 64 + level;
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

  private readonly shelves = new Map<string, Shelf<Series, Data>>();
  private readonly settled = new Set<Entry<Data>>();
  private readonly requests = new Map<Entry<Data>, AbortController>();
  private neighbours: [Shelf<Series, Data>, TileAddress][] = [];
  private frame = 0;
  private isFrameBlank = true;
  private drawnRevision = 0;
  private weight = 0;

  constructor(
    private readonly layout: Layout,
    private readonly kind: TileKind<Series, Data>,
  ) {}

  get isStale(): boolean {
    return this.drawnRevision !== this.revision.value;
  }

  /** Whether some that the latest frame lacked are still to come. */
  get isFilling(): boolean {
    return [...this.requests.keys()].some((entry) => entry.shownInFrame === this.frame);
  }

  /** All that `draw` asks for is asked in one turn, so the source can send it together. */
  inFrame<Result>(draw: () => Result): Result {
    this.frame++;
    this.drawnRevision = this.revision.value;
    this.isWaiting = false;
    this.isFrameBlank = true;
    this.problem = undefined;
    this.neighbours = [];
    const result = draw();
    if (this.kind.isPrefetched && !this.isWaiting && !this.problem) this.prefetch();
    this.abortUnused();
    if (this.weight > CAPACITY) this.evict();
    return result;
  }

  /** The best that is at hand, in order of time. What is missing is asked for. */
  cover(series: Series, scale: Scale): Piece<Data>[] {
    const shelf = this.shelfOf(series);
    const { level, first, last } = this.tilesOf(scale);
    for (let index = first; index <= last; index++) {
      const entry = this.obtain(shelf, { level, index });
      if (entry.data) continue;
      entry.shownInFrame = this.frame;
      if (entry.problem) this.problem = entry.problem;
      else this.isWaiting = true;
    }
    for (const index of [first - 1, last + 1]) this.neighbours.push([shelf, { level, index }]);
    const pieces = this.peek(series, scale);
    this.isFrameBlank &&= pieces.every(({ data }) => this.kind.isBlank?.(data));
    return pieces;
  }

  /** Asks for series that are about to be shown, in place of the neighbours of those that are. */
  anticipate(series: Series, scale: Scale): void {
    const shelf = this.shelfOf(series);
    const { level, first, last } = this.tilesOf(scale);
    for (let index = first; index <= last; index++) this.obtain(shelf, { level, index });
    this.neighbours.length = 0;
  }

  /** Like `cover`, but asks for nothing. */
  peek(series: Series, scale: Scale): Piece<Data>[] {
    const shelf = this.shelfOf(series);
    const { level, first, last } = this.tilesOf(scale);
    const pieces = [];
    for (let index = first; index <= last; index++)
      pieces.push(...this.standIns(shelf, { level, index }, NEAR_LEVELS));
    return joined(pieces);
  }

  retry(): void {
    for (const entry of this.settled) if (entry.problem) this.forget(entry);
    this.revision.set(this.revision.value + 1);
  }

  private shelfOf(series: Series): Shelf<Series, Data> {
    const key = Object.values(series).join();
    let shelf = this.shelves.get(key);
    if (!shelf) this.shelves.set(key, (shelf = { series, entries: new Map() }));
    return shelf;
  }

  private tilesOf({ nsPerPixel, shown }: Scale): { level: number; first: number; last: number } {
    const { finest_level, coarsest_level } = this.layout;
    const level = clamp(Math.round(Math.log2(nsPerPixel)), finest_level, coarsest_level);
    const length = tileLength(level);
    return { level, first: Math.floor(shown.from / length), last: Math.floor((shown.to - 1) / length) };
  }

  /** The tile itself or the finest above it. */
  private nearest({ entries }: Shelf<Series, Data>, wanted: TileAddress): Piece<Data> | undefined {
    for (let address = wanted; address.level <= this.layout.coarsest_level; address = parentOf(address)) {
      const entry = entries.get(slotOf(address));
      if (!entry?.data) continue;
      entry.usedInFrame = this.frame;
      return { data: entry.data, address, ...tileTime(wanted) };
    }
    return undefined;
  }

  private standIns(shelf: Shelf<Series, Data>, address: TileAddress, levelsDown: number): Piece<Data>[] {
    const piece = this.nearest(shelf, address);
    if (piece && (piece.address.level - address.level <= NEAR_LEVELS || this.kind.isExact(piece.data)))
      return [piece];
    if (levelsDown === 0) return piece ? [piece] : [];
    return [0, 1].flatMap((half) =>
      this.standIns(shelf, { level: address.level - 1, index: 2 * address.index + half }, levelsDown - 1),
    );
  }

  /** The entry that will serve: the tile's own, an exact one above it, or the nearest that was exported. */
  private obtain(shelf: Shelf<Series, Data>, wanted: TileAddress): Entry<Data> {
    const held = this.nearest(shelf, wanted);
    const first = held && this.kind.isExact(held.data) ? held.address : wanted;
    for (let address = first; ; address = parentOf(address)) {
      const entry = shelf.entries.get(slotOf(address)) ?? this.request(shelf, address);
      entry.usedInFrame = this.frame;
      if (!(entry.problem instanceof NotExported) || address.level >= this.layout.coarsest_level)
        return entry;
    }
  }

  private request({ series, entries }: Shelf<Series, Data>, address: TileAddress): Entry<Data> {
    const entry: Entry<Data> = { shelf: entries, slot: slotOf(address), weight: 0, usedInFrame: this.frame };
    const controller = new AbortController();
    const settle = (outcome: { data?: Data; problem?: Problem }): void => {
      if (!this.requests.delete(entry)) return;
      Object.assign(entry, outcome);
      entry.weight = ENTRY_WEIGHT + (outcome.data ? this.kind.weigh(outcome.data) : 0);
      this.weight += entry.weight;
      this.settled.add(entry);
      const isUnseen = this.isFrameBlank && outcome.data && this.kind.isBlank?.(outcome.data);
      if (entry.shownInFrame === this.frame && !isUnseen) this.revision.set(this.revision.value + 1);
    };
    entries.set(entry.slot, entry);
    this.requests.set(entry, controller);
    this.kind.ask({ ...series, ...address }, controller.signal).then(
      (data) => settle({ data }),
      (thrown) => settle({ problem: Problem.of(thrown) }),
    );
    return entry;
  }

  private prefetch(): void {
    for (const [shelf, address] of this.neighbours) {
      const { from, to } = tileTime(address);
      if (to > this.layout.start && from < this.layout.end) this.obtain(shelf, address);
    }
  }

  private abortUnused(): void {
    for (const [entry, controller] of this.requests) {
      if (entry.usedInFrame === this.frame) continue;
      controller.abort();
      this.requests.delete(entry);
      this.forget(entry);
    }
  }

  private evict(): void {
    for (const entry of [...this.settled].sort((a, b) => a.usedInFrame - b.usedInFrame)) {
      if (this.weight <= 0.75 * CAPACITY || entry.usedInFrame === this.frame) return;
      this.forget(entry);
    }
  }

  private forget(entry: Entry<Data>): void {
    entry.shelf.delete(entry.slot);
    this.settled.delete(entry);
    this.weight -= entry.weight;
  }
}
