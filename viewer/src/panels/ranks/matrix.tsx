import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { RankPictures } from "../../api/profile";
import type { Point } from "../../timeline/pointer";
import { cssColor } from "../../ui/colors";
import { amount, bytes, plural } from "../../ui/format";
import type { Size } from "../../ui/hooks";
import { labelStep, type RankRange, ranksText, useRankChooser } from "./choosing";
import { Picture, type Target } from "./picture";

const LEFT = 40;
const TOP = 18;
const HEIGHT = 420;
const WIDEST_CELL = 64;
const FAINTEST = 0.15;

const cellCount = (data: RankPictures): number =>
  Math.floor((data.last_rank - data.first_rank) / data.ranks_per_cell) + 1;

const pitchOf = (data: RankPictures, { width, height }: Size): number =>
  Math.max(Math.min((width - LEFT) / cellCount(data), (height - TOP) / cellCount(data), WIDEST_CELL), 0.1);

function rangeOf(data: RankPictures, place: number): RankRange {
  const first = data.first_rank + place * data.ranks_per_cell;
  return [first, Math.min(first + data.ranks_per_cell - 1, data.last_rank)];
}

function paint(context: CanvasRenderingContext2D, size: Size, data: RankPictures, values: number[]): void {
  const pitch = pitchOf(data, size);
  const count = cellCount(data);
  const side = pitch > 6 ? pitch - 1 : pitch;
  const most = Math.max(...values, 1);
  context.fillStyle = cssColor("--surface");
  context.fillRect(LEFT, TOP, count * pitch, count * pitch);
  context.fillStyle = cssColor("--running");
  data.cells.forEach(([row, column], i) => {
    context.globalAlpha = FAINTEST + (1 - FAINTEST) * Math.sqrt((values[i] ?? 0) / most);
    context.fillRect(LEFT + column * pitch, TOP + row * pitch, side, side);
  });
  context.globalAlpha = 1;
  context.fillStyle = cssColor("--faint");
  for (let place = 0; place < count; place += labelStep(pitch, 34)) {
    const label = String(rangeOf(data, place)[0]);
    context.textAlign = "center";
    context.fillText(label, LEFT + (place + 0.5) * pitch, TOP / 2);
    context.textAlign = "right";
    context.fillText(label, LEFT - 6, TOP + (place + 0.5) * pitch);
  }
}

export function Matrix({ data }: { data: RankPictures }): JSX.Element {
  const [unit, setUnit] = useState("bytes");
  const chooseRanks = useRankChooser();
  const values = data.cells.map(([, , size, messages]) => (unit === "bytes" ? size : messages));
  const targetAt = ({ x, y }: Point, size: Size): Target | undefined => {
    const [row, column] = [y - TOP, x - LEFT].map((offset) => Math.floor(offset / pitchOf(data, size)));
    const cell = data.cells.find(([from, to]) => from === row && to === column);
    if (!cell) return undefined;
    const [from, to] = [rangeOf(data, cell[0]), rangeOf(data, cell[1])];
    return {
      choose: () => chooseRanks(from, to),
      tip: (
        <>
          <strong>{`From ${ranksText(from)} to ${ranksText(to)}`}</strong>
          <div>{`${bytes(cell[2])} in ${plural(cell[3], "message")}`}</div>
          <div class="faint">Click to select these ranks.</div>
        </>
      ),
    };
  };
  return (
    <>
      <div class="list-title" role="group" aria-label="Shade by">
        {Object.entries({ bytes: "Bytes", count: "Messages" }).map(([each, title]) => (
          <button key={each} aria-pressed={each === unit} onClick={() => setUnit(each)}>
            {title}
          </button>
        ))}
        <span class="faint cut">
          Rows send and columns receive. The fullest is {amount(Math.max(...values), unit)}
          {data.ranks_per_cell > 1 && `, and each side has ${data.ranks_per_cell} ranks`}.
        </span>
      </div>
      <Picture
        label="Communication matrix"
        height={Math.min(HEIGHT, TOP + cellCount(data) * WIDEST_CELL)}
        paint={(context, size) => paint(context, size, data, values)}
        targetAt={targetAt}
      />
    </>
  );
}
