import type { ComponentChildren, JSX } from "preact";
import { NotExported } from "../../api/source";
import type { SpanDetails } from "../../api/timeline";
import { navigate } from "../../state/address";
import { type Session, useAnswer, useSession } from "../../state/session";
import { CallPath, goTo } from "../../ui/call_path";
import { amount, bytes, duration, instant, plural } from "../../ui/format";
import { Answered, Failure } from "../../ui/states";
import { type NamedSpan, type Pick, pickPatch, type Place } from "../pick";
import { Durations, useHistogram } from "./histogram";
import { Facts, Heading, Part, PlaceActions, tableOf, trackOf } from "./parts";
import { valueFacts } from "./values";

type Fact = [string, ComponentChildren];

const GPU_WORK = ["kernel", "copy", "memset"];

function factsOf(session: Session, span: NamedSpan, details: SpanDetails | undefined): Fact[] {
  const { count = 1, ts, dur } = span;
  const facts: Fact[] = [
    [count > 1 ? `The longest of ${plural(count, "span")} in` : "Duration", duration(dur)],
    ["Start", instant(ts, Math.min(dur / 100, 1000))],
    ["Track", trackOf(session, span)],
  ];
  if (!details) return facts;
  facts.push(["Category", details.category]);
  if (details.bytes !== undefined) facts.push(["Size", bytes(details.bytes)]);
  if (details.bytes && details.category === "copy" && dur > 0)
    facts.push(["Bandwidth", amount((details.bytes * 1e9) / dur, "bytes/s")]);
  return [...facts, ...valueFacts(details.values)];
}

function linksOf({ cause, effects, ts }: SpanDetails, onReveal: (place: Place) => void): Fact[] {
  const link = (other: NamedSpan): JSX.Element => (
    <div class="span-link" key={other.span}>
      <button class="link action" title={other.name} onClick={() => onReveal(other)}>
        {other.name}
      </button>
      <span class="faint">
        {duration(Math.abs(other.ts - ts))} {other.ts < ts ? "before" : "later"}
      </span>
    </div>
  );
  const links: Fact[] = [];
  if (cause) links.push(["Cause", link(cause)]);
  if (effects.length > 0) links.push([effects.length === 1 ? "Effect" : "Effects", effects.map(link)]);
  return links;
}

function Caller({ stack, category }: { stack: number; category: string }): JSX.Element {
  const asked = useAnswer("stack", { id: stack });
  const isGpuWork = GPU_WORK.includes(category);
  const metric = isGpuWork || category === "gpu_api" ? "gpu_time" : undefined;
  return (
    <Part title={isGpuWork ? "Launched from" : "Called from"}>
      <Answered asked={asked}>{(data) => <CallPath {...data} metric={metric} />}</Answered>
    </Part>
  );
}

interface Props {
  pick: Pick;
  onReveal: (place: Place) => void;
  onZoom: () => void;
}

export function SpanPane({ pick: { span, details }, onReveal, onZoom }: Props): JSX.Element {
  const session = useSession();
  const { data, problem } = details;
  const histogram = useHistogram(span);
  const category = data?.category ?? (histogram.isLoading ? undefined : histogram.data?.category);
  const table = span && category && tableOf(session.run, category);
  const links = data ? linksOf(data, onReveal) : [];
  return (
    <>
      <Heading title={span?.name ?? "Span"} onClose={() => navigate(pickPatch(undefined))}>
        {span && <PlaceActions place={span} onZoom={onZoom} />}
        {table && <button onClick={() => goTo(table, { row: span.name })}>In its table</button>}
      </Heading>
      <div class="details-parts">
        {span && (
          <Part title="Values">
            <Facts facts={factsOf(session, span, data).toSpliced(3, 0, ...links)} />
          </Part>
        )}
        {data?.stack !== undefined && <Caller stack={data.stack} category={data.category} />}
        {span && span.dur > 0 && <Durations asked={histogram} span={span} />}
        {problem && !(span && problem instanceof NotExported) && <Failure problem={problem} />}
        {span && problem instanceof NotExported && <div class="state">This file holds no more about it.</div>}
        {details.isLoading && <div class="state late">Loading…</div>}
      </div>
    </>
  );
}
