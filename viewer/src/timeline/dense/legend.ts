// The functions that fill most of the screen each have a colour of their own.
import type { FunctionInfo } from "../../api/common";
import { functionColor, PALETTE } from "../../ui/colors";

export interface Entry {
  fn: FunctionInfo;
  color: string;
}

export interface Tally {
  fn: FunctionInfo;
  pixels: number;
  runningPixels: number;
}

/** Of all other functions. It must still show when it is pale, on either background. */
export const OTHERS_COLOR = "#9da3ad";

function mostFrequent(tallies: Tally[]): FunctionInfo[] {
  return tallies
    .filter(({ pixels }) => pixels > 0)
    .sort((a, b) => b.runningPixels - a.runningPixels || b.pixels - a.pixels)
    .slice(0, PALETTE.length)
    .map(({ fn }) => fn);
}

/** Those that stay keep their colours. Others get the one that they have in other views, if it is free. */
export function nextLegend(before: Entry[], tallies: Tally[]): Entry[] {
  const functions = mostFrequent(tallies);
  const free = new Set(PALETTE);
  const colors = new Map<FunctionInfo, string>();
  const kept = (fn: FunctionInfo): string | undefined => before.find((old) => old.fn.key === fn.key)?.color;
  for (const wish of [kept, functionColor, () => [...free][0]]) {
    for (const fn of functions) {
      const color = wish(fn);
      if (color && !colors.has(fn) && free.delete(color)) colors.set(fn, color);
    }
  }
  return functions.map((fn) => ({ fn, color: colors.get(fn) ?? OTHERS_COLOR }));
}
