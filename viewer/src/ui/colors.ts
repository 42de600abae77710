import type { FunctionInfo } from "../api/common";

/** Paul Tol's "light" scheme, which colour-blind people can tell apart. INK reads on all, in either theme. */
export const PALETTE = [
  "#77aadd",
  "#ee8866",
  "#eedd88",
  "#ffaabb",
  "#99ddff",
  "#44bb99",
  "#bbcc33",
  "#aaaa00",
];
export const NEUTRAL = "#cfcfcf";
export const INK = "#14171c";

export function colorOf(name: string): string {
  let hash = 0x811c9dc5;
  for (let i = 0; i < name.length; i++) hash = Math.imul(hash ^ name.charCodeAt(i), 0x01000193);
  hash = Math.imul(hash ^ (hash >>> 15), 0x85ebca6b); // or the last letter would hardly count
  return PALETTE[(hash >>> 16) % PALETTE.length] ?? NEUTRAL;
}

/** A function has the same colour in every view. */
export function functionColor(fn: FunctionInfo): string {
  return fn.kind === "label" ? NEUTRAL : colorOf(fn.name);
}

/** A variable of theme.css, such as "--text". */
export function cssColor(variable: string): string {
  return getComputedStyle(document.documentElement).getPropertyValue(variable).trim();
}
