// The one span, or stretch of samples, that the details are of.
import type { FunctionInfo } from "../api/common";
import type { SpanDetails, SpanPlace } from "../api/timeline";
import { numbersIn, type Patch, useNumber, useParameter } from "../state/address";
import { type Asked, useAnswer, useSession } from "../state/session";
import { Store, useStore } from "../state/store";
import type { Interval } from "./scale";

export interface SamplePlace {
  lane: number;
  ts: number;
  dur: number;
  stack: number;
  /** These two are known of one that was clicked: the thread's state, and the depth of the frame. */
  state?: number;
  row?: number;
  /** It may go on beyond the tiles that it was clicked in. */
  mayBeCut?: boolean;
}

export type Place = SpanPlace | SamplePlace;

export const timeOf = ({ ts, dur }: Place): Interval => ({ from: ts, to: ts + Math.max(dur, 1) });

export function pickPatch(place: Place | undefined): Patch {
  if (!place || "span" in place) return { span: place?.span, sample: undefined };
  const { lane, ts, dur, stack, state, row } = place;
  const numbers = [lane, ts, dur, stack, state, row].filter((number) => number !== undefined);
  return { span: undefined, sample: numbers.map(Math.round).join(",") };
}

export interface NamedSpan extends SpanPlace {
  name: string;
  /** Above 1, the place is that of all the spans that it was merged with. */
  count?: number;
}

/** What tiles told of the pick. It serves until the details come, and where an exported page lacks them. */
export const spanFromTile = new Store<NamedSpan | undefined>(undefined);
export const stackFromTile = new Store<{ stack: number; path: FunctionInfo[] } | undefined>(undefined);

export interface Pick {
  spanId?: number;
  details: Asked<SpanDetails>;
  span?: NamedSpan;
  sample?: SamplePlace;
  place?: Place;
}

function useAddressedSample(): SamplePlace | undefined {
  const { layout } = useSession();
  const [lane = -1, ts = 0, dur = 0, stack, state, row] = numbersIn(useParameter("sample"));
  return stack !== undefined && layout.lanes[lane]?.kind === "stacks"
    ? { lane, ts, dur, stack, state, row }
    : undefined;
}

function useSample(): SamplePlace | undefined {
  const seen = useAddressedSample();
  const frame =
    seen?.row === undefined
      ? undefined
      : { lane: seen.lane, ts: seen.ts, dur: seen.dur, stack: seen.stack, depth: seen.row };
  const { data, problem, isLoading } = useAnswer("extent", frame);
  if (!seen || isLoading) return seen;
  return { ...seen, ...data, mayBeCut: problem !== undefined };
}

export function usePick(): Pick {
  const spanId = useNumber("span");
  const sample = useSample();
  const seen = useStore(spanFromTile);
  const asked = useAnswer("span", spanId === undefined ? undefined : { id: spanId });
  const details = asked.isLoading ? { isLoading: true } : asked;
  if (spanId === undefined) return { details, sample, place: sample };
  const span = details.data ?? (seen?.span === spanId ? seen : undefined);
  return { spanId, details, span, place: span };
}
