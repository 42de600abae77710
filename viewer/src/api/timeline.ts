// The answers of src/server/timeline/.
import type { FunctionInfo, PathFrame, Scope } from "./common";

/** At level L a bucket is 2^L ns, and tile i begins at i × TILE_BUCKETS × 2^L. Both may be negative in time. */
export const TILE_BUCKETS = 512;
/** Call stacks and dense rows have one column for this many buckets. */
export const COLUMN_BUCKETS = 4;
/** Dense rows come in blocks of this many lanes. */
export const BLOCK_LANES = 64;

/** Its id is its place in `lanes`. Those of one track are adjacent, in the order to draw them in. */
export interface Lane {
  track: number;
  kind: "stacks" | "spans" | "counter";
  /** A counter's, or what its spans are, such as "regions" or "GPU calls". */
  name: string;
  /** The rows of spans, or the frames of the deepest stack. */
  depth: number;
  count: number;
  /** Of stacks, the CPU time; of spans, their summed duration. */
  busy: number;
  /** A counter's. For a running total these and its points are rates, and the unit ends in "/s". */
  unit?: string;
  min?: number;
  max?: number;
}

export interface Layout {
  start: number;
  end: number;
  lanes: Lane[];
  /** For the minimap: the mean number of busy processors, and of busy GPU queues, in equal parts of the run. */
  cpu: number[];
  gpu: number[];
  /** An exported page has no tiles finer than this. Nor has it any below one that is exact. */
  finest_level: number;
  /** The level at which one tile is as long as the run. There are no coarser ones. */
  coarsest_level: number;
}

export interface TileAddress {
  level: number;
  index: number;
}

/** A tile has all that overlaps it, uncut. One that is exact merged nothing, so it serves at any finer level. */
interface TileBase {
  is_exact: boolean;
}

/** A count above 1 is spans narrower than a bucket, merged: `name` and `span` are then the longest one's. */
export type Box = [ts: number, dur: number, row: number, name: number, span: number, count: number];

export interface SpansTile extends TileBase {
  kind: "spans";
  names: string[];
  /** By row, then by time. */
  boxes: Box[];
}

export const THREAD_STATES = ["running", "waiting", "runnable"] as const;

export interface StacksTile extends TileBase {
  kind: "stacks";
  /** A parent comes before its children, and is -1 for a root. One function under one parent is one node. */
  nodes: [parent: number, fn: number][];
  /** In order of time, and not overlapping. `node` is the leaf, and `state` a place in THREAD_STATES. */
  columns: [ts: number, end: number, node: number, state: number, stack: number][];
  functions: FunctionInfo[];
}

export interface CounterTile extends TileBase {
  kind: "counter";
  /** `last` holds until the next point. The first may lie before the tile. */
  points: [ts: number, min: number, max: number, last: number][];
  /** When the last point stops holding. */
  end: number;
}

export type Tile = SpansTile | StacksTile | CounterTile;

/** Block b has the stacks lanes from the (b × BLOCK_LANES)th on, counting only lanes of that kind. */
export interface DenseTile {
  /** Runs of equal columns, as count, fn, state, count, fn, state... `fn` is the function at the depth, or the leaf of a shorter stack, or -1 for no sample. */
  rows: number[][];
  functions: FunctionInfo[];
}

export interface SpanPlace {
  span: number;
  lane: number;
  row: number;
  ts: number;
  dur: number;
}

/** The links whose effect starts in the tile, or none if there are too many to make out. */
export interface Arrows {
  is_crowded: boolean;
  arrows: [cause: SpanPlace, effect: SpanPlace][];
}

export interface SpanDetails extends SpanPlace {
  name: string;
  category: string;
  bytes?: number;
  values: [name: string, value: number][];
  /** Where it was called or launched from. */
  stack?: number;
  cause?: SpanPlace & { name: string };
  /** The first hundred. */
  effects: (SpanPlace & { name: string })[];
}

export interface Extent {
  ts: number;
  dur: number;
}

export interface StackDetails {
  path: PathFrame[];
  functions: FunctionInfo[];
}

/** Of the whole run's spans with one category and name. Bin i is from edges[i] to before edges[i + 1]. */
export interface Histogram {
  category: string;
  count: number;
  total: number;
  min: number;
  max: number;
  edges: number[];
  counts: number[];
}

/** What starts in the selection. */
export interface Totals {
  metrics: { name: string; unit: string; value: number }[];
  /** The heaviest two hundred. */
  spans: { category: string; name: string; count: number; total: number; min: number; max: number }[];
  left_out: number;
}

/** A span, or a stretch of samples with a function, that the text matches as in state/search.ts. */
export interface Match {
  match?: { lane: number; ts: number; dur: number; span?: number; row?: number; stack?: number };
  /** Nothing in the selection matches, so this is of the whole run. */
  is_outside?: true;
}

export interface CriticalPath {
  /** Otherwise each stretch is of the track that had most of that time. */
  is_exact: boolean;
  /** The time of the whole path, which of a very large run is only a part. */
  extent?: [from: number, to: number];
  stretches: [track: number, from: number, to: number][];
}

export interface TimelineQuestions {
  /** These three read only the index, and are fast on a recording of any size. */
  layout: [object, Layout];
  tile: [TileAddress & { lane: number }, Tile];
  dense: [TileAddress & { block: number; depth: number }, DenseTile];
  arrows: [TileAddress, Arrows];
  span: [{ id: number }, SpanDetails];
  stack: [{ id: number }, StackDetails];
  /** Widens a frame as it was drawn to all the samples around it, in any state, with its functions to that depth. */
  extent: [Extent & { lane: number; stack: number; depth: number }, Extent];
  /** `group` is the name of the span's lane. */
  histogram: [{ group: string; name: string }, Histogram];
  totals: [Scope, Totals];
  /** The part of the whole run's that is in that time. */
  critical_path: [{ from?: number; to?: number }, CriticalPath];
  /**
   * The nearest that starts strictly after, or with `back` before, (ts, lane). It wraps round. With `seek` only the
   * function of that key matches, or with 0 a span whose whole name is the text.
   */
  find: [Scope & { text: string; ts: number; lane: number; back?: 1; seek?: number }, Match];
}
