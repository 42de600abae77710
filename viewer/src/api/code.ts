// The answers of src/server/questions/code.cpp. They are of the whole run.

export interface CodeFunction {
  name: string;
  module: string;
  is_gpu: boolean;
  value: number;
  /** On all CPUs, or on all GPUs. */
  whole: number;
}

export interface Costed {
  /** By metric, without those that are 0. */
  costs: Record<string, number | undefined>;
  in_calls?: number;
  /** A metric's name. */
  main_stall?: string;
}

export interface CodeLine extends Costed {
  function: string;
  file: string;
  line: number;
  text?: string;
  /** A place in `instructions`. */
  hottest: number;
}

export interface CodeLoop extends Costed {
  name: string;
  address: number;
  parent?: number;
  instructions: number;
}

export interface Instruction extends Costed {
  address?: number;
  text?: string;
  /** A place in `instructions`. */
  target?: number;
  /** Of its arrow, from the innermost. */
  lane?: number;
  /** A place in `loops`. */
  loop?: number;
  /** Places in `lines`: the function's own, and then those inlined. */
  lines: number[];
}

export interface Listing extends Costed {
  function: string;
  module: string;
  /** The main one first. */
  metrics: { name: string; unit: string; explanation?: string }[];
  loops: CodeLoop[];
  lines: CodeLine[];
  instructions: Instruction[];
  notes: string[];
}

export interface CodeQuestions {
  code_functions: [{ metric?: string }, { functions: CodeFunction[] }];
  code: [{ function: string; module: string; metric?: string }, Listing];
}
