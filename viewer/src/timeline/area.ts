// The selected time and tracks, while they are being dragged and after.
import { navigate, type Patch } from "../state/address";
import { useSelection } from "../state/selection";
import { useSession } from "../state/session";
import { Store, useStore } from "../state/store";
import type { Interval } from "./scale";

export interface Area {
  time?: Interval;
  tracks?: string;
}

/** It reaches the address only when the drag ends, as every view would otherwise ask again at each step. */
export const draftArea = new Store<Area | undefined>(undefined);

export function selectArea({ time, tracks }: Area, more?: Patch): void {
  navigate({ from: time?.from, to: time?.to, tracks, span: undefined, sample: undefined, ...more });
}

/** What `more` returns is part of the same step of the history. */
export function finishDraft(end: PointerEvent, more?: (time: Interval) => Patch): void {
  const draft = draftArea.value;
  if (draft?.time && draft.time.from < draft.time.to && end.type === "pointerup")
    selectArea(draft, more?.(draft.time));
  draftArea.set(undefined);
}

export function useArea(): Area {
  const { layout } = useSession();
  const { from, to, tracks } = useSelection();
  const draft = useStore(draftArea);
  if (draft) return draft;
  if (from === undefined && to === undefined) return { tracks };
  return { time: { from: from ?? layout.start, to: to ?? layout.end }, tracks };
}
