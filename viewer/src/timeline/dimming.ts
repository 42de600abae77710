import { useMemo } from "preact/hooks";
import type { FunctionInfo } from "../api/common";
import { functionMatches, matches, useSearch } from "../state/search";

export interface Dimming {
  hasSearch: boolean;
  /** Whether the search leaves out this function, or the spans of this name. */
  isDimmed: (subject: FunctionInfo | string) => boolean;
}

/** Every frame tests the same names, some of them thousands of letters long, so the results are kept. */
export function useDimming(): Dimming {
  const search = useSearch();
  return useMemo(() => {
    const known = new Map<string | number, boolean>();
    const isDimmed = (subject: FunctionInfo | string): boolean => {
      const isName = typeof subject === "string";
      const key = isName ? subject : subject.key;
      let result = known.get(key);
      if (result === undefined) {
        result = !(isName ? matches(search, subject) : functionMatches(search, subject));
        known.set(key, result);
      }
      return result;
    };
    return search === "" ? { hasSearch: false, isDimmed: () => false } : { hasSearch: true, isDimmed };
  }, [search]);
}
