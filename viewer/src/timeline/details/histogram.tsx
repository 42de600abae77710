import type { JSX } from "preact";
import { at } from "../../api/common";
import type { Histogram, SpanDetails } from "../../api/timeline";
import { useAnswer } from "../../state/session";
import { duration, plural } from "../../ui/format";
import { Answered } from "../../ui/states";
import { Part } from "./parts";

function Bars({ histogram, marked }: { histogram: Histogram; marked: number }): JSX.Element {
  const { counts, edges, count, total, min, max } = histogram;
  const tallest = Math.max(...counts, 1);
  return (
    <>
      <div>
        {plural(count, "span")}, {duration(total)} in all, {duration(total / Math.max(count, 1))} on average
      </div>
      <ol class="duration-bins" aria-label="Histogram">
        {counts.map((binCount, i) => {
          const [low, high] = [at(edges, i), at(edges, i + 1)];
          const text = `${duration(low)} to ${duration(high)}: ${plural(binCount, "span")}`;
          return (
            <li key={i} title={text} aria-label={text} aria-current={marked >= low && marked < high}>
              {binCount > 0 && <div style={{ height: `${(100 * binCount) / tallest}%` }} />}
            </li>
          );
        })}
      </ol>
      <div class="duration-range faint">
        <span>{duration(min)}</span>
        <span>{duration(max)}</span>
      </div>
    </>
  );
}

export function Durations({ span: { category, name, dur } }: { span: SpanDetails }): JSX.Element {
  const asked = useAnswer("histogram", { category, name });
  return (
    <Part title="Durations of this name">
      <Answered asked={asked}>{(histogram) => <Bars histogram={histogram} marked={dur} />}</Answered>
    </Part>
  );
}
