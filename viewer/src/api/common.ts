// Times are nanoseconds since the run began.

export interface FunctionInfo {
  /** Stands for it in the address and in questions. */
  key: number;
  name: string;
  /** Only if the name is long. */
  short?: string;
  module: string;
  kind: "native" | "inline" | "label" | "gpu" | "python" | "loop";
}

/** `fn` is a place in the answer's `functions`. The file is empty and the line 0 where they are unknown. */
export type PathFrame = [fn: number, file: string, line: number];

/** The selection. An event is in it if it starts at or after `from` and before `to`. */
export interface Scope {
  from?: number;
  to?: number;
  /** Rising ids and ranges of them, as in "1,4-9". A process's id stands for its own track alone. */
  tracks?: string;
}

/** Its id is its place in the run's `tracks`. */
export interface Track {
  /** The same in every snapshot of a growing recording. */
  key: string;
  kind: "process" | "thread" | "gpu_queue" | "device" | "host" | "command" | "wave_slot";
  name: string;
  /** Its process's track. */
  parent?: number;
  pid?: number;
  tid?: number;
  rank?: number;
  device?: number;
  /** Only where there is no parent. */
  host?: string;
}

export interface Run {
  name: string;
  is_unfinished: boolean;
  has_code: boolean;
  /** The names of the runs that it is compared with. */
  baselines: string[];
  tracks: Track[];
  metrics: { name: string; unit: string }[];
  tables: { name: string; purpose: string }[];
  losses: { text: string; remedy: string; source: string }[];
}

/** For an index that an answer guarantees. */
export function at<Item>(items: readonly Item[], index: number): Item {
  const item = items[index];
  if (item === undefined) throw new RangeError(`an answer refers to item ${index} of ${items.length}`);
  return item;
}
