// Which part of a thread trace the address chooses, and what its instructions cost.
import { useMemo } from "preact/hooks";
import { at } from "../../api/common";
import type { Cycles, Dispatch, Line, LineCosts, Wave, WaveSteps } from "../../api/waves";
import { navigate, type Patch, useNumber } from "../../state/address";
import { useScope } from "../../state/selection";
import { type Asked, useAnswer } from "../../state/session";
import { baseName } from "../../ui/format";

export interface Choice {
  dispatch: Dispatch;
  lines: Map<number, Line>;
  /** Undefined for all waves. */
  wave?: Wave;
  /** The wave's group, or else the first. */
  group: Asked<{ waves: WaveSteps[] }>;
  steps?: WaveSteps;
  loop?: WaveSteps["loops"][number];
  iteration?: [firstStep: number, endStep: number];
}

export const isTraced = (wave: Wave): boolean => wave[8] !== null;
export const unitName = ([, , , , engine, unit]: Wave): string => `SE${engine} CU${unit}`;
export const slotName = ([, , , , , , simd, slot]: Wave): string => `SIMD${simd} slot ${slot}`;
export const addressText = (address: number): string => (address < 0 ? "" : `0x${address.toString(16)}`);
export const sourceText = (source?: Line[4][number]): string =>
  source ? `${baseName(source[0])}:${source[1]}` : "";

export function chooseWave(wave: number | undefined, more: Patch = {}): void {
  navigate({ wave, loop: undefined, iteration: undefined, cycles: undefined, ...more });
}

export function useChoice(dispatch: Dispatch): Choice {
  const [number, loopNumber, iterationNumber] = [
    useNumber("wave"),
    useNumber("loop"),
    useNumber("iteration"),
  ];
  const wave = dispatch.waves.find((each) => each[0] === number && isTraced(each));
  const groupId = (wave ?? dispatch.waves.find(isTraced))?.[8] ?? undefined;
  const group = useAnswer("wave_steps", groupId === undefined ? undefined : { group: groupId });
  const lines = useMemo(() => new Map(dispatch.lines.map((line) => [line[0], line])), [dispatch]);
  const steps = group.data?.waves.find((each) => each.wave === wave?.[0]);
  const loop = steps?.loops[(loopNumber ?? 1) - 1];
  return {
    dispatch,
    lines,
    wave,
    group,
    steps,
    loop,
    iteration: loop?.iterations[(iterationNumber ?? 0) - 1],
  };
}

/** Those of the iteration or the wave. */
export function cyclesOf({ wave, steps, iteration }: Choice): Cycles | undefined {
  if (!steps || !iteration) return wave && [wave[2], wave[3]];
  const [time, latency] = at(steps.steps, iteration[1] - 1);
  return [at(steps.steps, iteration[0])[0], time + latency];
}

function summed({ steps }: WaveSteps, [first, end] = [0, steps.length]): LineCosts {
  const costs = new Map<number, LineCosts["costs"][number]>();
  const waits = new Map<string, LineCosts["waits"][number]>();
  steps.slice(0, end).forEach(([, latency, stall, idle, line, , awaitedAt], i) => {
    const wait = awaitedAt >= first && awaitedAt < end ? steps[awaitedAt]?.[4] : undefined;
    if (wait !== undefined) waits.set(`${line} ${wait}`, [line, wait]);
    if (i < first) return;
    const sum = costs.get(line) ?? [line, 0, 0, 0, 0];
    costs.set(line, [line, sum[1] + 1, sum[2] + latency, sum[3] + stall, sum[4] + idle]);
  });
  return { costs: [...costs.values()], waits: [...waits.values()] };
}

/** Of all waves, they follow the page's selection. */
export function useLineCosts({ dispatch, wave, group, steps, iteration }: Choice): Asked<LineCosts> {
  const scope = useScope();
  const all = useAnswer("wave_costs", wave ? undefined : { ...scope, dispatch: dispatch.dispatch });
  const data = useMemo(() => steps && summed(steps, iteration), [steps, iteration]);
  return wave ? { ...group, data } : all;
}
