// The answers of src/server/questions/.
import type { FunctionInfo, Run, Scope } from "./common";

export type Cost = [fn: number, value: number];

export interface Finding {
  title: string;
  saving: number;
  /** As in "train.py:12", or empty. */
  source: string;
  evidence: string[];
  remedy: string;
  /** What follows the page's address. */
  link: string;
}

export interface Overview {
  /** The length of the time that the findings are of. */
  explained: number;
  /** That time in words, if it is only a part of the selection. */
  excerpt?: string;
  findings: Finding[];
  open_questions: string[];
  facts: [label: string, text: string][];
  cpu_time: number;
  wait_time?: number;
  runnable_time?: number;
  gil_wait_time?: number;
  total: number;
  top: Cost[];
  hot_path: Cost[];
  gpu_total: number;
  top_gpu: Cost[];
  devices: { name: string; compute: number; communication: number; copy: number; idle: number }[];
  functions: FunctionInfo[];
}

export interface CostQuestion extends Scope {
  /** Or a formula. */
  metric: string;
  /** Each is a list of functions' keys. */
  focus?: string;
  merge?: string;
  hide?: string;
  /** "1" makes loops rows of a top-down tree. */
  loops?: string;
}

/** The inclusive and then the exclusive value of each measure. Null where a formula divides by zero. */
export type Values = (number | null)[];

export interface Measured {
  is_formula: boolean;
  /** The metric, or the formula and then its operands. */
  measures: { name: string; unit: string; total: number | null }[];
  functions: FunctionInfo[];
}

export type FunctionRow = [fn: number, ...Values];
export type Direction = "top-down" | "bottom-up";

/** What lies below the row at the question's `path`. */
export interface Tree extends Measured {
  /** Depth first, the heaviest first. `children` counts those that were left out too. */
  rows: [parent: number, fn: number, recursion: number, children: number, weight: number, ...Values][];
  /** Of the whole tree. Weights add up along paths even where values do not. */
  weight: number;
  left_out: number;
}

export interface Flat extends Measured {
  rows: FunctionRow[];
  left_out: number;
}

export interface Neighbours extends Measured {
  /** Empty if the function has no cost. */
  self: FunctionRow[];
  callers: FunctionRow[];
  callees: FunctionRow[];
}

export interface Spread extends Measured {
  rows: [track: number, ...Values][];
}

/** In the whole top-down tree. */
export interface Matches {
  /** Of the paths through any of them. */
  weight: number;
  /** To the heaviest few. */
  paths: string[];
}

export interface Files extends Measured {
  rows: [file: string, hasText: boolean, ...Values][];
  /** Each function's heaviest line. */
  hottest: [key: number, row: number, line: number][];
}

export interface Lines extends Measured {
  rows: [line: number, fn: number, ...Values][];
}

export interface PathCell {
  text: string;
  stack?: number;
  /** If the row sums stacks that differ in their other lines, the depths at which they agree. */
  landmarks?: number[];
}

export type Cell = null | string | [value: number | null, unit: string] | PathCell;

export interface TableRow {
  cells: Cell[];
  /** The GPU work that it names. */
  fn?: number;
  remarks?: [lead: string, path: PathCell][];
}

export interface TableList {
  /** Empty if it has no CSV of its own. */
  name: string;
  title: string;
  /** One with no title is not for showing. */
  columns: { name: string; title: string; kind: "number" | "text" | "file" | "function" | "path" }[];
  rows: TableRow[];
  left_out: number;
}

export interface Table {
  heading: string;
  note: string;
  fields: [title: string, value: Cell][];
  lists: TableList[];
  functions: FunctionInfo[];
}

export interface RankPictures {
  /** The matrix covers these. */
  first_rank: number;
  last_rank: number;
  ranks_per_cell: number;
  /** Only those that are not empty. */
  cells: [row: number, column: number, bytes: number, messages: number][];
  /** A size is how many bits it takes to write down a message's bytes. */
  sizes: [size: number, bytes: number, messages: number][];
  waits: [rank: number, waited: number, caused: number][];
}

export interface CsvQuestion extends Partial<CostQuestion> {
  view: string;
  list?: string;
  /** For the view "callers". */
  fn?: number;
}

export interface ProfileQuestions {
  run: [object, Run];
  overview: [Scope, Overview];
  tree: [CostQuestion & { view: Direction; path?: string }, Tree];
  flat: [CostQuestion, Flat];
  neighbours: [CostQuestion & { fn: number }, Neighbours];
  spread: [CostQuestion & ({ fn: number } | { view: Direction; path: string }), Spread];
  matches: [CostQuestion & ({ fn: number } | { text: string }), Matches];
  names: [{ keys: string }, { names: string[] }];
  files: [CostQuestion, Files];
  lines: [CostQuestion & { file: string }, Lines];
  text: [{ file: string }, { text?: string }];
  table: [Scope & { view: string }, Table];
  ranks: [Scope, RankPictures];
  csv: [CsvQuestion, { text: string; is_cut: boolean }];
}
