import type { JSX } from "preact";
import type { RankPictures } from "../../api/profile";
import type { Point } from "../../timeline/pointer";
import { cssColor } from "../../ui/colors";
import { duration } from "../../ui/format";
import type { Size } from "../../ui/hooks";
import { labelStep, useRankChooser } from "./choosing";
import { Picture, type Target } from "./picture";

type Waits = RankPictures["waits"];

const WIDEST_BAR = 64;
const LABEL_HEIGHT = 16;

const pitchOf = (waits: Waits, { width }: Size): number =>
  Math.max(Math.min(width / waits.length, WIDEST_BAR), 0.001);
const mostOf = (waits: Waits, column: 1 | 2): number =>
  waits.reduce((most, row) => Math.max(most, row[column]), 0);

function paint(context: CanvasRenderingContext2D, size: Size, waits: Waits): void {
  const pitch = pitchOf(waits, size);
  const width = Math.max(pitch > 4 ? pitch * 0.85 : pitch, 1);
  const scale = (size.height - LABEL_HEIGHT) / Math.max(mostOf(waits, 1) + mostOf(waits, 2), 1);
  const floor = mostOf(waits, 2) * scale;
  const [late, idle] = [cssColor("--runnable"), cssColor("--waiting")];
  waits.forEach(([, waited, caused], i) => {
    context.fillStyle = late;
    context.fillRect(i * pitch, floor, width, -caused * scale);
    context.fillStyle = idle;
    context.fillRect(i * pitch, floor, width, waited * scale);
  });
  context.fillStyle = cssColor("--faint");
  context.fillRect(0, floor, pitch * waits.length, 0.5);
  context.textAlign = pitch > 20 ? "center" : "left";
  for (let i = 0; i < waits.length; i += labelStep(pitch, 34))
    context.fillText(String(waits[i]?.[0]), i * pitch + width / 2, size.height - LABEL_HEIGHT / 2 + 1);
}

export function WaitBars({ waits }: { waits: Waits }): JSX.Element {
  const chooseRanks = useRankChooser();
  // Where ranks share a pixel, the one that can be seen is the one that caused most.
  const targetAt = ({ x }: Point, size: Size): Target | undefined => {
    const first = Math.floor(x / pitchOf(waits, size));
    const near = waits.slice(first, first + Math.ceil(1 / pitchOf(waits, size)));
    const [found] = near.sort((a, b) => b[2] - a[2]);
    if (!found) return undefined;
    const [rank, waited, caused] = found;
    return {
      choose: () => chooseRanks([rank, rank]),
      tip: (
        <>
          <strong>Rank {rank}</strong>
          <div>Others waited {duration(caused)} for it</div>
          <div>It waited {duration(waited)}</div>
          <div class="faint">Click to select it.</div>
        </>
      ),
    };
  };
  return (
    <>
      <Picture
        label="Waiting by rank"
        height={200}
        paint={(context, size) => paint(context, size, waits)}
        targetAt={targetAt}
      />
      <p class="faint">
        Above the line, the waiting that a rank caused: up to {duration(mostOf(waits, 2))}. Below it, its own:
        up to {duration(mostOf(waits, 1))}.
      </p>
    </>
  );
}
