// The answers of src/server/questions/waves.cpp. Times are shader cycles.
import type { Scope } from "./common";

export type Cycles = [first: number, end: number];

/** `group` is null unless its instructions were traced. `kernel` is a place in the answer's `kernels`. */
export type Wave = [
  number: number,
  kernel: number,
  begin: number,
  end: number,
  engine: number,
  unit: number,
  simd: number,
  slot: number,
  group: number | null,
];

/** An instruction of the code. Its sources go from the innermost inlined line outwards. */
export type Line = [
  id: number,
  address: number,
  text: string,
  kernel: string,
  sources: [file: string, line: number][],
];

/** Each value holds from its time until the next. */
export interface Series {
  name: string;
  unit: string;
  times: number[];
  values: (number | null)[];
}

export interface Dispatch {
  dispatch: number;
  dispatches: [id: number, name: string][];
  pipes: string[];
  waves: Wave[];
  kernels: string[];
  waves_left_out: number;
  lines: Line[];
  cycles: Cycles;
  states: Series[];
  occupancy: Series[];
  counters: Series[];
}

export interface LineCosts {
  costs: [line: number, hits: number, latency: number, stall: number, idle: number][];
  waits: [operation: number, wait: number][];
}

/** `awaitedAt` is the place of a later step, or -1. */
export type Step = [
  time: number,
  latency: number,
  stall: number,
  idle: number,
  line: number,
  pipe: number,
  awaitedAt: number,
];

export interface WaveSteps {
  wave: number;
  steps: Step[];
  /** `state` is a place in the dispatch's `states`. */
  states: [time: number, duration: number, state: number][];
  loops: { header: number; iterations: [firstStep: number, endStep: number][] }[];
}

export interface WaveQuestions {
  waves: [{ dispatch?: number }, Dispatch];
  wave_costs: [Scope & { dispatch: number }, LineCosts];
  /** A group has waves of one compute unit. */
  wave_steps: [{ group: number }, { waves: WaveSteps[] }];
  wave_formula: [{ dispatch: number; formula: string }, Series];
}
