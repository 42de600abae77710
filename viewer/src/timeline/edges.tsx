import type { JSX } from "preact";
import { drag } from "../ui/hooks";
import { type Area, draftArea, finishDraft } from "./area";
import { between, type Interval, type Scale } from "./scale";

interface Props {
  /** Of the interval, as in "the selection". */
  name: string;
  time: Interval;
  scale: Scale;
  /** Returns what takes the intervals of that drag. */
  onGrab: () => (time: Interval) => void;
  onDrop?: (end: PointerEvent) => void;
}

/** The two ends of an interval, which can be dragged, even past each other. */
export function Edges({ name, time, scale, onGrab, onDrop }: Props): JSX.Element {
  const edge = (label: string, ts: number, other: number): JSX.Element => {
    const x = scale.nearX(ts);
    const grab = (press: PointerEvent): void => {
      if (press.button !== 0) return;
      press.stopPropagation();
      const move = onGrab();
      drag(press, (event) => move(between(other, scale.time(x + event.clientX - press.clientX))), onDrop);
    };
    return (
      <div
        class="time-edge"
        role="separator"
        aria-orientation="vertical"
        aria-label={`${label} of ${name}`}
        style={{ left: `${x}px` }}
        onPointerDown={grab}
      />
    );
  };
  return (
    <>
      {edge("Start", time.from, time.to)}
      {edge("End", time.to, time.from)}
    </>
  );
}

export function AreaEdges({ area, scale }: { area: Area; scale: Scale }): JSX.Element | null {
  if (!area.time) return null;
  const onGrab = () => (time: Interval) => draftArea.set({ time, tracks: area.tracks });
  return <Edges name="the selection" time={area.time} scale={scale} onGrab={onGrab} onDrop={finishDraft} />;
}
