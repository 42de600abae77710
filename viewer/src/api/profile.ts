// The answers of src/server/questions/.
import type { FunctionInfo, Run, Scope } from "./common";

export type Cost = [fn: number, value: number];

export interface Overview {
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

export interface ProfileQuestions {
  run: [object, Run];
  overview: [Scope, Overview];
}
