// All view state lives after the # of the address, so a link restores it and Back undoes.
import { Store, useStorePart } from "./store";

export type Key =
  | "view"
  | "split" // the timeline stays above another view
  | "q" // the search
  // The selection: see Scope.
  | "from"
  | "to"
  | "tracks"
  // The timeline's own.
  | "seek" // go to the function with this key, or with 0 to the span that `q` names
  | "window"
  | "pinned" // like `tracks`
  | "toggled" // likewise: open if it is closed at first, and the reverse
  | "dense" // its stack depth
  | "critical" // the critical path is highlighted
  | "span"
  | "sample"
  // The waves'.
  | "dispatch"
  | "wave"
  | "loop"
  | "iteration"
  | "cycles" // those in sight
  | "formula"
  | "measure"
  | "box" // the zoomed one of the flame graph, by its place in each level
  // The differential flame graph's.
  | "diff_path"
  | "diff_zoom"
  // The call trees'.
  | "metric"
  | "focus"
  | "merge"
  | "hide"
  | "fn" // the selected function's key
  | "path" // the keys from the root to the selected row of this view
  | "zoom" // likewise, to the flame graph's root
  | "loops"
  | "code" // the name of the function whose assembly is shown
  | "module" // its module, where the name does not tell
  | "instruction" // the selected one, by its place in the function
  | "sort"
  | "file"
  | "line"
  | "row"; // the selected one of a table, by name

export type Patch = Partial<Record<Key, string | number | undefined>>;

const read = (): URLSearchParams => new URLSearchParams(location.hash.slice(1));
export const address = new Store(read());

// Browsers refuse to change their history more than a few times a second.
const REPLACE_DELAY_MS = 150;
let replacing: number | undefined;

function hashOf(state: URLSearchParams): string {
  return `#${state.toString().replaceAll("%2C", ",")}`;
}

function writePendingReplace(): void {
  if (replacing === undefined) return;
  clearTimeout(replacing);
  replacing = undefined;
  history.replaceState(null, "", hashOf(address.value));
}

addEventListener("popstate", () => {
  clearTimeout(replacing);
  replacing = undefined;
  address.set(read());
});

function patched(patch: Patch): URLSearchParams {
  const state = new URLSearchParams(address.value);
  for (const [key, value] of Object.entries(patch)) {
    if (value === undefined || value === "") state.delete(key);
    else state.set(key, String(value));
  }
  return state;
}

/** Undefined removes a key. "replace" is for the further steps of one gesture, which Back undoes as a whole. */
export function navigate(patch: Patch, how: "push" | "replace" = "push"): void {
  const state = patched(patch);
  if (state.toString() === address.value.toString()) return;
  if (how === "push") {
    writePendingReplace();
    history.pushState(null, "", hashOf(state));
  } else {
    replacing ??= setTimeout(writePendingReplace, REPLACE_DELAY_MS);
  }
  address.set(state);
}

export function parameter(key: Key): string | undefined {
  return address.value.get(key) ?? undefined;
}

export function useParameter(key: Key): string | undefined {
  return useStorePart(address, () => parameter(key));
}

/** Undefined if it is no whole number. */
export function useNumber(key: Key): number | undefined {
  const text = useParameter(key);
  return text !== undefined && /^-?\d+$/.test(text) ? Number(text) : undefined;
}

export function numbersIn(list: string | undefined): number[] {
  return (list ?? "")
    .split(",")
    .filter((item) => /^-?\d+$/.test(item))
    .map(Number);
}
