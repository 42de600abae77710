import { useMemo } from "preact/hooks";
import { matches, useSearch } from "../state/search";

export interface Dimming {
  hasSearch: boolean;
  /** Whether the search leaves this name out. */
  isDimmed: (name: string) => boolean;
}

/** Every frame tests the same names, some of them thousands of letters long, so the results are kept. */
export function useDimming(): Dimming {
  const search = useSearch();
  return useMemo(() => {
    const known = new Map<string, boolean>();
    const isDimmed = (name: string): boolean => {
      let result = known.get(name);
      if (result === undefined) known.set(name, (result = !matches(search, name)));
      return result;
    };
    return search === "" ? { hasSearch: false, isDimmed: () => false } : { hasSearch: true, isDimmed };
  }, [search]);
}
