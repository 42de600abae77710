// Numbers as `wavelens report` words them.
import type { FunctionInfo, Track } from "../api/common";

function scaled(value: number, units: readonly string[]): string {
  let step = 0;
  for (; Math.abs(value) >= 999.5 && step < units.length - 1; step++) value /= 1000;
  const size = Math.abs(value);
  return `${value.toFixed(step === 0 || size >= 99.95 ? 0 : size >= 9.995 ? 1 : 2)} ${units[step]}`;
}

export const duration = (ns: number): string => scaled(ns, ["ns", "µs", "ms", "s"]);
export const bytes = (count: number): string => scaled(count, ["B", "kB", "MB", "GB", "TB", "PB"]);

const GROUPS = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });
export const grouped = (count: number): string => GROUPS.format(count);

export function plural(count: number, one: string, many = `${one}s`): string {
  return `${grouped(count)} ${count === 1 ? one : many}`;
}

export function percent(value: number): string {
  return value > 0 && value < 0.05 ? "<0.1%" : `${value.toFixed(1)}%`;
}

export const share = (part: number, whole: number): string => percent(whole === 0 ? 0 : (100 * part) / whole);

/** In any unit that an answer names. */
export function amount(value: number, unit: string): string {
  if (unit.endsWith("/s")) return `${amount(value, unit.slice(0, -2))}/s`;
  if (unit === "ns") return duration(value);
  if (unit === "bytes") return bytes(value);
  if (unit === "%") return percent(value);
  if (unit === "Hz") return scaled(value, ["Hz", "kHz", "MHz", "GHz"]);
  const number = Math.abs(value) >= 1000 ? grouped(value) : String(Number(value.toPrecision(4)));
  return unit === "" || unit === "count" ? number : `${number} ${unit}`;
}

/** A time of the run, in seconds, with the digits that tell it from one `step` away. */
export function instant(ns: number, step: number): string {
  const digits = Math.min(Math.max(9 - Math.floor(Math.log10(Math.max(step, 1))), 0), 9);
  return `${(ns / 1e9).toFixed(digits)} s`;
}

export function sentence(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1) + (/[.!?]$/.test(text) ? "" : ".");
}

export const baseName = (path: string): string => path.slice(path.lastIndexOf("/") + 1);
export const shortName = (fn: FunctionInfo): string => fn.short ?? fn.name;

export function trackName(track: Track): string {
  const id = track.kind === "process" ? track.pid : track.tid;
  const rank = track.kind === "process" && track.rank !== undefined ? `rank ${track.rank}: ` : "";
  return `${rank}${track.name || track.kind}${id === undefined ? "" : ` (${id})`}`;
}
