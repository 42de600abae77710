import type { Scope } from "../api/common";
import { useNumber, useParameter } from "./address";
import { useSession } from "./session";

/** As in "1,4-9". */
export function idsText(ids: Iterable<number>): string {
  const ranges: [number, number][] = [];
  for (const id of [...new Set(ids)].sort((a, b) => a - b)) {
    const last = ranges.at(-1);
    if (last?.[1] === id - 1) last[1] = id;
    else ranges.push([id, id]);
  }
  return ranges.map(([first, last]) => (first === last ? first : `${first}-${last}`)).join(",");
}

/** Those below `count`. */
export function idsIn(text: string | undefined, count: number): Set<number> {
  const ids = new Set<number>();
  for (const [, first, last] of (text ?? "").matchAll(/(\d+)(?:-(\d+))?/g)) {
    for (let id = Number(first); id <= Math.min(Number(last ?? first), count - 1); id++) ids.add(id);
  }
  return ids;
}

export function useSelection(): Scope {
  return { from: useNumber("from"), to: useNumber("to"), tracks: useParameter("tracks") };
}

/** What the views' numbers are of. An exported page has them only for the whole run. */
export function useScope(): Scope {
  const selection = useSelection();
  return useSession().source.exportNotes ? {} : selection;
}
