import type { FunctionInfo } from "./common";

/** `before` is the mean over the baselines. The margin of noise is null where it is not known. */
export type Change = [before: number, after: number, margin: number | null, isReal: boolean];

export interface Diff {
  /** The root first, and each after its parent and its wider siblings. `fn` is a place in `functions`. */
  paths: [parent: number, fn: number, width: number, inclusive: Change, exclusive: Change][];
  functions: FunctionInfo[];
  unit: string;
  warnings: string[];
}

export interface DiffQuestions {
  diff: [{ metric: string }, Diff];
}
