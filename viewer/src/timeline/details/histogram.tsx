import type { JSX } from "preact";
import { at } from "../../api/common";
import type { Histogram } from "../../api/timeline";
import { type Asked, useAnswer, useSession } from "../../state/session";
import { duration, plural } from "../../ui/format";
import { Answered } from "../../ui/states";
import type { NamedSpan } from "../pick";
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

/** It needs no more of the span than a tile knows. */
export function useHistogram(span: NamedSpan | undefined): Asked<Histogram> {
  const group = useSession().layout.lanes[span?.lane ?? -1]?.name;
  return useAnswer("histogram", span && group !== undefined ? { group, name: span.name } : undefined);
}

export function Durations({ asked, span }: { asked: Asked<Histogram>; span: NamedSpan }): JSX.Element {
  const marked = (span.count ?? 1) > 1 ? -1 : span.dur;
  return (
    <Part title="Durations of this name">
      <Answered asked={asked}>{(histogram) => <Bars histogram={histogram} marked={marked} />}</Answered>
    </Part>
  );
}
