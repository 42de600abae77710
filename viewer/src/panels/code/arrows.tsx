// The arrows from branches to their targets. Each row draws its own part, as only rows in sight exist.
import type { JSX } from "preact";
import type { Instruction } from "../../api/code";
import { ROW_HEIGHT } from "../../ui/grid";

const LANE_WIDTH = 7;
const TIP_WIDTH = 9;

export interface Arrow {
  from: number;
  to: number;
  lane: number;
}

export function arrowsOf(instructions: Instruction[]): Arrow[] {
  return instructions.flatMap(({ target, lane }, from) =>
    target === undefined || lane === undefined ? [] : [{ from, to: target, lane }],
  );
}

export const arrowsWidth = (arrows: Arrow[]): number =>
  arrows.reduce((most, { lane }) => Math.max(most, lane + 1), 0) * LANE_WIDTH + TIP_WIDTH;

interface Props {
  arrows: Arrow[];
  width: number;
  row: number;
  selected: number;
}

export function Arrows({ arrows, width, row, selected }: Props): JSX.Element {
  const middle = ROW_HEIGHT / 2;
  const pathOf = ({ from, to, lane }: Arrow): string => {
    const x = width - TIP_WIDTH - lane * LANE_WIDTH - 2.5;
    if (row !== from && row !== to) return `M${x} 0V${ROW_HEIGHT}`;
    const corner = `M${x} ${row === Math.min(from, to) ? ROW_HEIGHT : 0}V${middle}H${width}`;
    return row === to ? `${corner}m-4 -3l4 3l-4 3` : corner;
  };
  return (
    <svg class="arrows" width={width} height={ROW_HEIGHT} aria-hidden="true">
      {arrows
        .filter(({ from, to }) => Math.min(from, to) <= row && row <= Math.max(from, to))
        .map((arrow) => (
          <path
            key={arrow.from}
            d={pathOf(arrow)}
            class={
              arrow.from === selected || arrow.to === selected
                ? "chosen"
                : arrow.to < arrow.from
                  ? "back"
                  : ""
            }
          />
        ))}
    </svg>
  );
}
