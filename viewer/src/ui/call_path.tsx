import type { JSX } from "preact";
import { at, type FunctionInfo, type PathFrame } from "../api/common";
import { navigate, type Patch } from "../state/address";
import { baseName, shortName } from "./format";

/** Opens another view, without what only made sense in this one. */
export function goTo(view: string, patch: Patch = {}): void {
  navigate({
    view,
    path: undefined,
    sort: undefined,
    row: undefined,
    file: undefined,
    line: undefined,
    q: undefined,
    ...patch,
  });
}

interface Props {
  path: PathFrame[];
  functions: FunctionInfo[];
  /** The one in which this path has a cost. */
  metric?: string;
}

/** From the leaf up. A name leads to its callers, and a line to its source. */
export function CallPath({ path, functions, metric }: Props): JSX.Element {
  const plain = { metric, focus: undefined, merge: undefined, hide: undefined };
  return (
    <ol class="call-path" aria-label="Call path">
      {path.toReversed().map(([place, file, line], i) => {
        const fn = at(functions, place);
        return (
          <li key={i} class={fn.kind}>
            <button
              class="link name"
              title={fn.name}
              onClick={() => goTo("callers", { ...plain, fn: fn.key })}
            >
              {shortName(fn)}
            </button>
            {line === 0 ? (
              <span class="faint">{fn.module}</span>
            ) : (
              <button
                class="link faint"
                title={file}
                onClick={() => goTo("source", { ...plain, fn: fn.key, file, line })}
              >
                {baseName(file)}:{line}
              </button>
            )}
          </li>
        );
      })}
    </ol>
  );
}
