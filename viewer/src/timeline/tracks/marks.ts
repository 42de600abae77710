// Finds what was drawn, and picks it.
import { navigate } from "../../state/address";
import { pickPatch, type SamplePlace, spanFromTile, stackFromTile } from "../pick";
import type { Point } from "../pointer";
import { lengthOf } from "../scale";
import { columnNear, pathTo } from "./columns";
import type { Mark, Subject } from "./scene";

/** How far beside a thin mark the pointer may be. */
const REACH = 3;

export function markAt(marks: Mark[], { x, y }: Point): Mark | undefined {
  let nearest: Mark | undefined;
  let least = REACH;
  for (const mark of marks) {
    if (y < mark.y || y >= mark.y + mark.height + 1) continue;
    const distance = Math.max(mark.x - x, x - (mark.x + mark.width - 1), 0);
    if (distance <= least) [nearest, least] = [mark, distance];
  }
  return nearest;
}

function pickFrame({ lane, frame, time, columns }: Extract<Subject, { kind: "frame" }>, ts: number): void {
  const column = columnNear(columns, ts);
  const { stack, state, leaf } = column;
  const picked = frame ? time : column;
  const place: SamplePlace = {
    lane,
    ts: picked.from,
    dur: lengthOf(picked),
    stack,
    state,
    row: frame?.depth,
  };
  stackFromTile.set({ stack, path: pathTo(leaf).map(({ fn }) => fn) });
  navigate(pickPatch(place));
}

export function pickSubject(subject: Subject | undefined, ts: number): void {
  if (subject?.kind === "frame") pickFrame(subject, ts);
  else navigate(pickPatch(subject?.kind === "span" ? subject.place : undefined));
}

/** Of merged spans, the tile knows only the longest one's name and about where it is. */
export function notePickedSpan(marks: Iterable<Mark[]>, id: number): void {
  for (const row of marks) {
    for (const { subject } of row) {
      if (subject.kind !== "span" || subject.place.span !== id) continue;
      const known = spanFromTile.value;
      const isBetter = known?.span !== id || subject.count < (known.count ?? 1);
      if (isBetter) spanFromTile.set({ ...subject.place, name: subject.name, count: subject.count });
    }
  }
}
