// The cost along the whole function, with its loops below. A click goes there.
import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import type { Listing } from "../../api/code";
import { at } from "../../api/common";
import { ownCost } from "./costs";

const MOST_BARS = 400;
const BAR_HEIGHT = 30;
const LOOP_HEIGHT = 4;
const MOST_LEVELS = 4;

interface Bar {
  value: number;
  hottest: number;
  /** How many loops that instruction is in. */
  depth: number;
}

function barsOf(listing: Listing): Bar[] {
  const { instructions, loops } = listing;
  const depths: number[] = [];
  for (const { parent } of loops) depths.push(parent === undefined ? 1 : at(depths, parent) + 1);
  const bars: Bar[] = [];
  instructions.forEach((instruction, index) => {
    const place = Math.floor((index * Math.min(MOST_BARS, instructions.length)) / instructions.length);
    const depth = instruction.loop === undefined ? 0 : at(depths, instruction.loop);
    const bar = (bars[place] ??= { value: 0, hottest: index, depth });
    const value = ownCost(listing, instruction);
    if (value > ownCost(listing, at(instructions, bar.hottest)))
      Object.assign(bar, { hottest: index, depth });
    bar.value += value;
  });
  return bars;
}

interface Props {
  listing: Listing;
  selected: number;
  onSelect: (index: number) => void;
}

export function CostMap({ listing, selected, onSelect }: Props): JSX.Element {
  const bars = useMemo(() => barsOf(listing), [listing]);
  const most = Math.max(1, ...bars.map(({ value }) => value));
  const height = BAR_HEIGHT + MOST_LEVELS * LOOP_HEIGHT;
  const place = Math.floor((selected * bars.length) / listing.instructions.length);
  return (
    <svg
      class="cost-map"
      role="img"
      aria-label="Cost along the code"
      viewBox={`0 0 ${bars.length} ${height}`}
      preserveAspectRatio="none"
    >
      <title>Cost along the code, with the depth of loops below. Click to go there.</title>
      {bars.map(({ value, hottest, depth }, x) => {
        const tall = value > 0 ? Math.max(1, (BAR_HEIGHT * value) / most) : 0;
        return (
          <g key={x} onClick={() => onSelect(hottest)}>
            <rect class={x === place ? "place chosen" : "place"} x={x} width={1} height={height} />
            <rect class="cost" x={x} y={BAR_HEIGHT - tall} width={1} height={tall} />
            <rect
              class="loops"
              x={x}
              y={BAR_HEIGHT + 1}
              width={1}
              height={Math.min(depth, MOST_LEVELS) * LOOP_HEIGHT}
            />
          </g>
        );
      })}
    </svg>
  );
}
