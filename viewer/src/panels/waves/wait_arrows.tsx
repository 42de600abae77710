// Arrows beside a listing, from memory operations to the wait that blocks on them.
import type { JSX } from "preact";
import { ROW_HEIGHT } from "../../ui/grid";

const LANES = 10;
const PITCH = 7;
export const ARROWS_WIDTH = LANES * PITCH + 14;

/** All are places of rows. */
export interface Wait {
  wait: number;
  operations: number[];
  stall: number;
}

interface Laid extends Wait {
  first: number;
  last: number;
  lane: number;
}

const involves = ({ wait, operations }: Wait, row: number): boolean =>
  wait === row || operations.includes(row);

/** If lanes run out, those of the selected row and those that stall longest have one. */
export function layOutWaits(waits: Wait[], selected: number): Laid[] {
  const laid: Laid[] = [];
  const lanes = Array.from({ length: LANES }, (): Laid[] => []);
  const rank = (wait: Wait): number => (involves(wait, selected) ? Number.MAX_SAFE_INTEGER : wait.stall);
  for (const wait of waits.toSorted((a, b) => rank(b) - rank(a))) {
    const [first, last] = [Math.min(wait.wait, ...wait.operations), Math.max(wait.wait, ...wait.operations)];
    const lane = lanes.findIndex((taken) => taken.every((other) => other.last < first || other.first > last));
    if (lane < 0) continue;
    laid.push({ ...wait, first, last, lane });
    lanes[lane]?.push(...laid.slice(-1));
  }
  return laid.reverse();
}

export function WaitArrows({
  waits,
  row,
  selected,
}: {
  waits: Laid[];
  row: number;
  selected: number;
}): JSX.Element {
  const middle = ROW_HEIGHT / 2;
  const pathOf = (wait: Laid): string => {
    const x = ARROWS_WIDTH - 12.5 - wait.lane * PITCH;
    const upright = `M${x} ${row === wait.first ? middle : 0}V${row === wait.last ? middle : ROW_HEIGHT}`;
    if (!involves(wait, row)) return upright;
    return `${upright}M${x} ${middle}H${ARROWS_WIDTH - 1}${row === wait.wait ? "l-5 -3v6l5 -3" : ""}`;
  };
  return (
    <svg class="wait-arrows" width={ARROWS_WIDTH} height={ROW_HEIGHT} aria-hidden="true">
      {waits
        .filter(({ first, last }) => row >= first && row <= last)
        .map((wait) => (
          <path key={wait.wait} d={pathOf(wait)} class={involves(wait, selected) ? "chosen" : undefined} />
        ))}
    </svg>
  );
}
