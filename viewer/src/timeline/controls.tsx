// The buttons in the corner of the axis, and the keys that do the same.
import type { JSX } from "preact";
import { navigate } from "../state/address";
import { useSession } from "../state/session";
import { duration } from "../ui/format";
import { useKeys } from "../ui/hooks";
import { useShowsCriticalPath } from "./critical_path";
import { deepestOf, firstDepth, useDenseDepth } from "./dense/depth";
import { lengthOf } from "./scale";
import { useWindow, wholeRun, windowPatch, zoomed } from "./window";

export function Controls(): JSX.Element {
  const { layout } = useSession();
  const shown = useWindow();
  const isDense = useDenseDepth() !== undefined;
  const hasStacks = deepestOf(layout) >= 0;
  const isWhole = lengthOf(shown) === lengthOf(wholeRun(layout));
  const zoom = (factor: number) => () => navigate(windowPatch(layout, zoomed(layout, shown, factor, 0.5)));
  const reset = (): void => navigate({ window: undefined });
  const toggleDense = (): void => navigate({ dense: isDense || !hasStacks ? undefined : firstDepth(layout) });
  const showsPath = useShowsCriticalPath() && !isDense;
  const togglePath = (): void => navigate({ critical: showsPath ? undefined : 1, dense: undefined });
  useKeys({ "0": reset, e: toggleDense, p: togglePath });
  return (
    <div class="timeline-controls">
      <button
        aria-pressed={isDense}
        disabled={!hasStacks}
        title="One thin row for each thread (E)"
        onClick={toggleDense}
      >
        Dense
      </button>
      <button aria-pressed={showsPath} title="Highlight the critical path (P)" onClick={togglePath}>
        Path
      </button>
      <span class="grow number faint" title="The length of the window">
        {duration(lengthOf(shown))}
      </span>
      <button aria-label="Zoom in" title="Zoom in (W)" onClick={zoom(0.5)}>
        +
      </button>
      <button aria-label="Zoom out" title="Zoom out (S)" disabled={isWhole} onClick={zoom(2)}>
        −
      </button>
      <button
        aria-label="Show the whole run"
        title="Show the whole run (0)"
        disabled={isWhole}
        onClick={reset}
      >
        All
      </button>
    </div>
  );
}
