import { useEffect } from "preact/hooks";
import type { FunctionInfo } from "../api/common";
import { useParameter } from "./address";
import { Store } from "./store";

/** Enter in the search box, or with Shift for the match before. */
export const searchSteps = new Store({ isBack: false });

export function useSearchStep(step: (isBack: boolean) => void): void {
  useEffect(() => searchSteps.listen(() => step(searchSteps.value.isBack)));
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
