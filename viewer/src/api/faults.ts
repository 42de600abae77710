import type { FunctionInfo } from "./common";

export type StackLine =
  | { remark: string }
  | { name: string; short: string; kind: FunctionInfo["kind"]; module: string; file: string; line: number };

/** The threads, waves or launches at one place. */
export interface FaultEntry {
  title: string;
  is_culprit: boolean;
  /** The number of the first, or 0 if they are no waves. */
  wave: number;
  /** The line at the pc begins with "=>". */
  disassembly: string;
  /** From the innermost. */
  stack: StackLine[];
}

export interface EarlierEvent {
  ts: number;
  dur: number;
  track: number;
  category: string;
  name: string;
}

export interface Fault {
  title: string;
  where: string;
  /** Null in a dump or a log, and in a look at a running process. */
  ts: number | null;
  advice: string;
  entry_count: number;
  entries: FaultEntry[];
  /** In order of time. */
  events: EarlierEvent[];
}

export interface FaultQuestions {
  faults: [Record<string, never>, { count: number; faults: Fault[] }];
  fault_wave: [{ wave: number }, { details: [title: string, text: string][] }];
}
