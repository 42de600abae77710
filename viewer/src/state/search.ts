import { useLayoutEffect, useRef } from "preact/hooks";
import type { FunctionInfo } from "../api/common";
import { useParameter } from "./address";
import { Store } from "./store";

/** Enter in the search box, or with Shift for the match before. */
export const searchSteps = new Store({ isBack: false });

/** A press that comes while the matches are awaited is kept for them, unless the search changes. */
export function useSearchStep(step: (isBack: boolean) => void, isAwaited = false): void {
  const search = useSearch();
  const kept = useRef<{ search: string; isBack: boolean } | undefined>(undefined);
  useLayoutEffect(() => {
    const press = kept.current?.search === search ? kept.current : undefined;
    kept.current = isAwaited ? press : undefined;
    if (press && !isAwaited) step(press.isBack);
    return searchSteps.listen(() => {
      if (isAwaited) kept.current = { search, ...searchSteps.value };
      else step(searchSteps.value.isBack);
    });
  });
}

/** In lower case; empty if there is none. */
export function useSearch(): string {
  return (useParameter("q") ?? "").toLowerCase();
}

export function matches(search: string, text: string): boolean {
  return text.toLowerCase().includes(search);
}

/** Only a search with a dot or a slash, such as "libm.so", is one for modules too. */
export function functionMatches(search: string, fn: FunctionInfo): boolean {
  return matches(search, fn.name) || (/[./]/.test(search) && matches(search, fn.module));
}
