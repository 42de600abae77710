import type { JSX } from "preact";
import { useRef } from "preact/hooks";
import { navigate, useParameter } from "../../state/address";
import { useSession } from "../../state/session";
import { shortName } from "../../ui/format";
import { useKeys } from "../../ui/hooks";
import { clamp } from "../scale";
import { Gesture } from "../window";
import { deepestOf } from "./depth";
import type { Entry } from "./legend";

/** With more, one pixel would be several steps. The button goes on from there. */
const SLIDER_DEPTHS = 60;

function DepthControl({ depth }: { depth: number }): JSX.Element {
  const deepest = deepestOf(useSession().layout);
  const gesture = useRef(new Gesture());
  const step = (by: number) => () => navigate({ dense: clamp(depth + by, 0, deepest) });
  useKeys({ "[": step(-1), "]": step(1) });
  return (
    <div class="depth-control">
      <span>Depth {depth}</span>
      <button aria-label="Shallower" title="Shallower ([)" disabled={depth === 0} onClick={step(-1)}>
        −
      </button>
      <input
        type="range"
        aria-label="Stack depth"
        max={Math.min(Math.max(depth, SLIDER_DEPTHS), deepest)}
        value={depth}
        onInput={(event) => gesture.current.step({ dense: event.currentTarget.value })}
        onChange={() => (gesture.current = new Gesture())}
        // With the focus it would take the keys that navigate.
        onPointerUp={(event) => event.currentTarget.blur()}
      />
      <button aria-label="Deeper" title="Deeper (])" disabled={depth === deepest} onClick={step(1)}>
        +
      </button>
    </div>
  );
}

export function DenseBar({ depth, legend }: { depth: number; legend: Entry[] }): JSX.Element {
  const search = useParameter("q");
  return (
    <div class="dense-bar">
      <DepthControl depth={depth} />
      <ul class="dense-legend" aria-label="Legend">
        {legend.map(({ fn, color }) => (
          <li key={fn.key}>
            <span class="swatch" style={{ background: color }} />
            <button
              class="link"
              title={`Pick out ${fn.name}`}
              onClick={() => navigate({ q: search === fn.name ? undefined : fn.name })}
            >
              {shortName(fn)}
            </button>
          </li>
        ))}
      </ul>
      <span class="faint">
        Grey is any other function
        <br />
        Pale is waiting, dashed is runnable
      </span>
    </div>
  );
}
