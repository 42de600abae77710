import { at, type Run } from "../../api/common";
import type { CostQuestion } from "../../api/profile";
import { navigate, numbersIn, parameter, useParameter } from "../../state/address";
import { idsIn, useScope } from "../../state/selection";
import { useSession } from "../../state/session";

export const RESHAPINGS = ["focus", "merge", "hide"] as const;
export type Reshaping = (typeof RESHAPINGS)[number];

/** CPU time, unless the run is another tool's and has none. */
export const useDefaultMetric = (): Run["metrics"][number] => at(useSession().run.metrics, 0);

/** Other views would take a loop for a callee of its function. */
export function useCanShowLoops(): boolean {
  const { run, source } = useSession();
  const view = useParameter("view");
  return run.has_code && !source.exportNotes && (view === "top-down" || view === "flame");
}

export function useCostQuestion(): CostQuestion {
  const { run } = useSession();
  const scope = useScope();
  const kinds = new Set([...idsIn(scope.tracks, run.tracks.length)].map((id) => run.tracks[id]?.kind));
  const loops = useParameter("loops");
  const usual = useDefaultMetric().name;
  const isGpuAlone =
    kinds.has("gpu_queue") && !kinds.has("thread") && run.metrics.some(({ name }) => name === "gpu_time");
  return {
    ...scope,
    metric: useParameter("metric") ?? (isGpuAlone ? "gpu_time" : usual),
    focus: useParameter("focus"),
    merge: useParameter("merge"),
    hide: useParameter("hide"),
    loops: useCanShowLoops() ? loops : undefined,
  };
}

/** Paths mean nothing in a tree of another shape. */
export function setReshaping(how: Reshaping, keys: number[]): void {
  navigate({ [how]: keys.join(","), path: undefined, zoom: undefined });
}

export function reshape(how: Reshaping, key: number): void {
  const keys = numbersIn(parameter(how));
  if (!keys.includes(key)) setReshaping(how, [...keys, key]);
}

const TITLES = new Map([
  ["cpu_time", "CPU time"],
  ["fault_time", "In page faults"],
  ["wall_time", "Wall time"],
  ["trace_time", "Traced time"],
  ["wait_time", "Waiting"],
  ["runnable_time", "Runnable"],
  ["gil_wait_time", "Waiting for the GIL"],
  ["gpu_time", "GPU time"],
  ["gpu_idle_time", "GPU idle time"],
  ["wave_latency", "Latency cycles"],
  ["wave_stall", "Stall cycles"],
  ["wave_idle", "Idle cycles"],
  ["lock_wait_time", "Waiting for locks"],
  ["lock_blame_time", "Holding up others"],
  ["alloc_bytes", "Allocated bytes"],
  ["alloc_count", "Allocations"],
  ["peak_bytes", "In use at the peak"],
  ["leak_bytes", "Never freed"],
  ["io_time", "I/O time"],
  ["io_calls", "I/O calls"],
  ["read_bytes", "Bytes read"],
  ["write_bytes", "Bytes written"],
]);

export const metricTitle = (name: string): string => TITLES.get(name) ?? name;
