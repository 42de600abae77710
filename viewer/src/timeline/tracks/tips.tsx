import type { JSX } from "preact";
import { at } from "../../api/common";
import { type Lane, THREAD_STATES } from "../../api/timeline";
import { amount, duration, grouped, instant, shortName } from "../../ui/format";
import { lengthOf, type Scale } from "../scale";
import { columnNear } from "./columns";
import type { Subject } from "./scene";

interface Props<Kind extends Subject["kind"]> {
  subject: Extract<Subject, { kind: Kind }>;
  /** Under the pointer. */
  ts: number;
  scale: Scale;
  lanes: Lane[];
}

function SpanTip({ subject: { name, count, place }, scale }: Props<"span">): JSX.Element {
  const start = instant(place.ts, scale.nsPerPixel);
  if (count > 1)
    return (
      <>
        <strong>{grouped(count)} spans</strong> in {duration(place.dur)} from {start}
        <div class="tip-name">The longest is {name}</div>
      </>
    );
  return (
    <>
      <strong class="tip-name">{name}</strong>
      <div>{place.dur === 0 ? `At ${start}` : `${duration(place.dur)} from ${start}`}</div>
    </>
  );
}

function FrameTip({ subject: { frame, time, isCut, columns }, ts, scale }: Props<"frame">): JSX.Element {
  const { state, leaf } = columnNear(columns, ts);
  return (
    <>
      <strong class="tip-name">
        {frame ? shortName(frame.fn) : `Some of ${leaf.depth + 1} frames are folded here`}
      </strong>
      {frame && (
        <div>
          {isCut ? "At least" : "About"} {duration(lengthOf(time))} · {frame.fn.module || frame.fn.kind}
        </div>
      )}
      <div class="faint tip-name">
        At {instant(ts, scale.nsPerPixel)}: {THREAD_STATES[state]}
        {leaf.pathHash !== frame?.pathHash && ` in ${shortName(leaf.fn)}`}
      </div>
    </>
  );
}

function ValueTip({ subject: { lane, min, max }, ts, scale, lanes }: Props<"value">): JSX.Element {
  const { name, unit = "" } = at(lanes, lane);
  return (
    <>
      <strong class="tip-name">{name}</strong>
      <div>
        {min === max ? amount(max, unit) : `${amount(min, unit)} to ${amount(max, unit)}`} at{" "}
        {instant(ts, scale.nsPerPixel)}
      </div>
    </>
  );
}

export function Tip({ subject, ...rest }: Props<Subject["kind"]>): JSX.Element {
  if (subject.kind === "span") return <SpanTip subject={subject} {...rest} />;
  if (subject.kind === "frame") return <FrameTip subject={subject} {...rest} />;
  return <ValueTip subject={subject} {...rest} />;
}
