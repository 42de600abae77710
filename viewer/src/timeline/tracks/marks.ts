// Finds what was drawn, and picks it.
import { navigate } from "../../state/address";
import { pickPatch, type SamplePlace, spanFromTile, stackFromTile } from "../pick";
import type { Point } from "../pointer";
import { lengthOf, type Scale } from "../scale";
import { columnNear, columnsOf, pathTo } from "./columns";
import type { Drawn, Mark, Strip, Subject } from "./scene";

/** How far beside a thin mark the pointer may be. */
const REACH = 3;

function marksOf({ lane, pieces, y, height }: Strip, scale: Scale): Mark[] {
  return columnsOf(pieces).map((column) => ({
    x: scale.nearX(column.from),
    y,
    width: Math.max(scale.nearX(column.to) - scale.nearX(column.from), 1),
    height,
    subject: { kind: "frame", lane, frame: column.leaf, time: column, isCut: false, columns: [column] },
  }));
}

export function markAt(drawn: Drawn[], scale: Scale, { x, y }: Point): Mark | undefined {
  const level = drawn.filter((item) => y >= item.y && y < item.y + item.height + 1);
  let nearest: Mark | undefined;
  let least = REACH;
  for (const mark of level.flatMap((item) => ("subject" in item ? item : marksOf(item, scale)))) {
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

export function spanOf(item: Drawn): Extract<Subject, { kind: "span" }> | undefined {
  return "subject" in item && item.subject.kind === "span" ? item.subject : undefined;
}

/** Of merged spans, the tile knows only the longest one's name and about where it is. */
export function notePickedSpan(marks: Iterable<Drawn[]>, id: number): void {
  for (const row of marks) {
    for (const item of row) {
      const subject = spanOf(item);
      if (subject?.place.span !== id) continue;
      const known = spanFromTile.value;
      const isBetter = known?.span !== id || subject.count < (known.count ?? 1);
      if (isBetter) spanFromTile.set({ ...subject.place, name: subject.name, count: subject.count });
    }
  }
}
