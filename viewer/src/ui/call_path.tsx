import type { JSX } from "preact";
import { useState } from "preact/hooks";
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

/** A name leads to its callers, and a line to its source. */
function Frame({
  frame: [place, file, line],
  functions,
  metric,
}: Omit<Props, "path"> & { frame: PathFrame }): JSX.Element {
  const fn = at(functions, place);
  const target = { metric, fn: fn.key, focus: undefined, merge: undefined, hide: undefined };
  return (
    <li class={fn.kind}>
      <button class="link name" title={fn.name} onClick={() => goTo("callers", target)}>
        {shortName(fn)}
      </button>
      {line === 0 ? (
        <span class="faint">{fn.module}</span>
      ) : (
        <button class="link faint" title={file} onClick={() => goTo("source", { ...target, file, line })}>
          {baseName(file)}:{line}
        </button>
      )}
    </li>
  );
}

/** In a path through Python, a framework's native frames would bury the user's lines. */
function stretchesOf({ path, functions }: Props): PathFrame[][] {
  const hasPython = path.some(([place]) => at(functions, place).kind === "python");
  const stretches: PathFrame[][] = [];
  let wasBuried = false;
  for (const frame of path.toReversed()) {
    const isBuried =
      hasPython && frame[2] === 0 && ["native", "inline"].includes(at(functions, frame[0]).kind);
    if (isBuried && wasBuried) stretches.at(-1)?.push(frame);
    else stretches.push([frame]);
    wasBuried = isBuried;
  }
  return stretches;
}

/** From the leaf up. */
export function CallPath(props: Props): JSX.Element {
  const [isWhole, setWhole] = useState(false);
  const frameOf = (frame: PathFrame): JSX.Element => (
    <Frame frame={frame} functions={props.functions} metric={props.metric} />
  );
  const folded = (frames: PathFrame[]): JSX.Element[] => [
    frameOf(at(frames, 0)),
    <li>
      <button class="link faint" onClick={() => setWhole(true)}>
        … {frames.length - 2} more native frames
      </button>
    </li>,
    frameOf(at(frames, frames.length - 1)),
  ];
  return (
    <ol class="call-path" aria-label="Call path">
      {stretchesOf(props).flatMap((frames) =>
        isWhole || frames.length < 5 ? frames.map(frameOf) : folded(frames),
      )}
    </ol>
  );
}
